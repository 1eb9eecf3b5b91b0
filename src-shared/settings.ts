import * as z from 'zod';

export const modeSchema = z.enum(['read-only', 'ask', 'edit', 'full']);
export type Mode = z.infer<typeof modeSchema>;

/** US dollars per million tokens. */
const priceSchema = z.object({ input: z.number().min(0), cached: z.number().min(0), output: z.number().min(0) });
export type Price = z.infer<typeof priceSchema>;

export const endpointSchema = z.object({
  /** A provider profile's id. Without one, the address decides. */
  provider: z.string().optional(),
  baseUrl: z.string(),
  model: z.string(),
});
export type Endpoint = z.infer<typeof endpointSchema>;

/** Per request. Absent means no limit. */
const limitsSchema = z.object({
  steps: z.number().int().positive().optional(),
  minutes: z.number().positive().optional(),
  costUsd: z.number().positive().optional(),
});
export type Limits = z.infer<typeof limitsSchema>;

const workspaceSettingsSchema = z.object({
  /** What runs without asking, such as `npm test` or `mcp.notes.search`. */
  allow: z.array(z.string()).default([]),
  deny: z.array(z.string()).default([]),
  checkCommand: z.string().optional(),
  /** The hash of the workspace's `.mcp.json` that the user agreed to. */
  trustedMcpHash: z.string().optional(),
});
export type WorkspaceSettings = z.infer<typeof workspaceSettingsSchema>;

/** The contents of `settings.json`. Keys are never kept here. */
export const settingsSchema = z.looseObject({
  generator: endpointSchema
    .extend({ thinking: z.boolean().optional(), contextTokens: z.number().int().positive().optional() })
    .optional(),
  router: endpointSchema.optional(),
  /** What happens when the router is unsure or out of reach: pause, or let the generator choose. */
  routerFallback: z.enum(['pause', 'generator']).default('pause'),
  mode: modeSchema.default('edit'),
  limits: limitsSchema.default({}),
  prices: z.record(z.string(), priceSchema).default({}),
  theme: z.enum(['system', 'light', 'dark']).default('system'),
  workspaces: z.record(z.string(), workspaceSettingsSchema).default({}),
});
export type Settings = z.infer<typeof settingsSchema>;

export function workspaceSettings(settings: Settings, workspace: string): WorkspaceSettings {
  return settings.workspaces[workspace] ?? { allow: [], deny: [] };
}
