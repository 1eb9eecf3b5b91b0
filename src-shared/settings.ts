import * as z from 'zod';
import { grantFault, isGrant } from './grants.ts';
import { modelSettings } from './model-settings.ts';

export const modeSchema = z.enum(['read-only', 'ask', 'edit', 'full']);
export type Mode = z.infer<typeof modeSchema>;

/** Per request. Absent means no limit. */
export const limitsSchema = z.object({
  steps: z.number().int().positive().optional(),
  minutes: z.number().positive().optional(),
  costUsd: z.number().positive().optional(),
});
export type Limits = z.infer<typeof limitsSchema>;

/** Before an allow rule, it admits no further arguments: `exact:make` does not cover `make deploy`. */
export const exactPrefix = 'exact:';
/** Before a command's allow rule, also before `exact:`, it keeps the rule to commands that run in the sandbox. */
export const sandboxedPrefix = 'sandboxed:';

const rulesSchema = (problemOf: (rule: string) => string | undefined): z.ZodDefault<z.ZodArray<z.ZodString>> =>
  z
    .array(
      z.string().superRefine((rule, context) => {
        const message = problemOf(rule);
        if (message) context.addIssue({ code: 'custom', message });
      }),
    )
    .default([]);

const savedProjectSchema = z.object({
  /** What runs without asking, such as `npm test` or `mcp.notes.search`. */
  allow: rulesSchema(savedAllowRuleProblem),
  deny: rulesSchema((rule) => ruleProblem(rule, 'deny')),
  checkCommand: z.string().optional(),
  /** Runs in each new worktree, such as `npm ci`. */
  setupCommand: z.string().optional(),
  /** The hash of the project's `.mcp.json` that the user agreed to. */
  trustedMcpHash: z.string().optional(),
  /** The same for the project's files that it names, such as a server's script. */
  trustedMcpFiles: z.array(z.string()).optional(),
});
/** One project's entry in `settings.json`. */
export type SavedProject = z.infer<typeof savedProjectSchema>;

const projectsSchema = z.record(z.string(), savedProjectSchema);

/** What a project's move did to the settings, so that a move to the wrong folder can be put right. */
export const projectMoveSchema = z.object({
  from: z.string(),
  to: z.string(),
  /** Those of the old place and of the folders in and around it, as they were. */
  settings: projectsSchema,
  /** What each new place did not have before. */
  given: projectsSchema,
});
export type ProjectMove = z.infer<typeof projectMoveSchema>;

/** What holds in a project, with all that comes from the projects around it. */
export interface ProjectSettings extends SavedProject {
  /** Where the check command runs: the folder of the project that names it. */
  checkFolder?: string;
}

export const minContextBytes = 12_000;
export const maxContextBytes = 4_000_000;

/** The agents whose personal instructions and commands Belay can use. */
export const otherAgents = ['claude', 'codex', 'cursor'] as const;
export type OtherAgent = (typeof otherAgents)[number];
const agreed = z.boolean().optional();

/** The contents of `settings.json`. Keys are never kept here. */
export const settingsSchema = z.object({
  ...modelSettings,
  mode: modeSchema.default('edit'),
  limits: limitsSchema.default({}),
  /** Where the generator's budget starts. Absent, it follows the model. */
  contextBytes: z.number().int().min(minContextBytes).max(maxContextBytes).optional(),
  /** Whose personal instructions and commands to use. One that is absent has yet to be offered. */
  personal: z.object({ claude: agreed, codex: agreed, cursor: agreed }).default({}),
  theme: z.enum(['system', 'light', 'dark']).default('system'),
  /** The command that opens a file, such as `code --goto {file}:{line}`. Without it, a known editor is looked for. */
  editor: z.string().optional(),
  workspaces: projectsSchema.default({}),
});
export type Settings = z.infer<typeof settingsSchema>;

/** The rules of both. Where both have another setting, that of `first` is kept. */
export function mergeProjects(first: SavedProject | undefined, second: SavedProject): SavedProject {
  const both = (kind: RuleKind): string[] => [...new Set([...(first?.[kind] ?? []), ...second[kind]])];
  return { ...second, ...first, allow: both('allow'), deny: both('deny') };
}

type RuleKind = 'allow' | 'deny';

/** Why `rule` would not match what its author means, or undefined when it is sound. */
export function ruleProblem(rule: string, kind: RuleKind): string | undefined {
  const faultOf = isGrant(rule) ? grantFault : /^\s*mcp[._]/i.test(rule) ? mcpRuleFault : commandRuleFault;
  const fault = faultOf(rule, kind);
  return fault && `The rule "${rule}" ${fault}`;
}

/**
 * "Always" has saved a command's words as they were, such as `touch *` or `./build(1).sh`, and they mean just those
 * words. So only what no command looks like is an error: `*`, `Bash(npm test)`, `^git`, `CI=1 make`, `mcp__notes`.
 */
function savedAllowRuleProblem(rule: string): string | undefined {
  const isNoCommand = isGrant(rule) || /^\s*($|\*+$|\^|\w+=|[A-Z]\w*\(.*\)$|mcp__|exact:|sandboxed:)/.test(rule);
  return isNoCommand ? ruleProblem(rule, 'allow') : undefined;
}

function mcpRuleFault(rule: string): string | undefined {
  // `mcp.notes`, `mcp.notes.search`, `mcp.notes.*` and `mcp.*`
  if (/^mcp\.(\*|[^*]*[^*.\s](\.\*)?)$/.test(rule)) return undefined;
  // `mcp_server --port 1` is a command.
  if (/^mcp_(?!_)/.test(rule)) return undefined;
  return 'names no MCP tool. Write mcp.SERVER or mcp.SERVER.TOOL.';
}

function commandRuleFault(rule: string, kind: RuleKind): string | undefined {
  if (rule.startsWith(sandboxedPrefix)) {
    if (kind === 'deny') return 'is for the sandbox alone, and a deny rule holds everywhere.';
    return commandRuleFault(rule.slice(sandboxedPrefix.length), kind);
  }
  const isExact = rule.startsWith(exactPrefix);
  if (isExact && kind === 'deny') return 'is exact, and a deny rule covers every command that begins with its words.';
  // With these programs, `*` and `;` are ordinary arguments, as in `git add *` and `find . -exec rm {} ;`.
  if (kind === 'allow' && /^(git (add|rm)|rm|rmdir|mv|cp|chmod|chown|sed|find|tar|zip) /.test(rule)) return undefined;
  // A quoted word is taken literally, so `rm '*'` is checked as `rm _`.
  const words = rule
    .slice(isExact ? exactPrefix.length : 0)
    .replace(/(?<=^|\s)('[^']*'|"[^"]*")/g, '_')
    .trim()
    .split(/\s+/);
  const [program = ''] = words;
  if (!program) return 'is empty.';
  // `Bash(npm test)`, `^git`, `CI=1 npm test`
  if (/[(^]|^\w+=/.test(program)) return 'does not begin with a program. Write the first words of a command.';
  if (words.some((word) => /^['"]/.test(word))) return 'has a quote that is not closed.';
  if (
    words.some((word) => /^(&&?|\|\|?|;|\d?>>?|<)$/.test(word)) ||
    (kind === 'deny' && /[;|]/.test(words.join(' ')))
  ) {
    return 'has a shell operator. Each command of a line is matched alone, so write one rule for each.';
  }
  // In an allow rule, `src/*.ts` is a literal argument, while `*` and `test:*` are meant as wildcards.
  const isWildcard = (word: string, index: number): boolean =>
    kind === 'deny' || index === 0 ? word.includes('*') : /^\.?\*+$|\w:?\*$/.test(word);
  return words.some(isWildcard)
    ? 'has a wildcard, and rules have none. A rule covers every command that begins with its words, so leave the * out, or quote the word to mean a real *.'
    : undefined;
}
