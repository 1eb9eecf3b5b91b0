import * as z from 'zod';
import { modelSettings } from './model-settings.ts';

export const modeSchema = z.enum(['read-only', 'ask', 'edit', 'full']);
export type Mode = z.infer<typeof modeSchema>;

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
  ...modelSettings,
  mode: modeSchema.default('edit'),
  limits: limitsSchema.default({}),
  theme: z.enum(['system', 'light', 'dark']).default('system'),
  workspaces: z.record(z.string(), workspaceSettingsSchema).default({}),
});
export type Settings = z.infer<typeof settingsSchema>;

export function workspaceSettings(settings: Settings, workspace: string): WorkspaceSettings {
  return settings.workspaces[workspace] ?? { allow: [], deny: [] };
}
