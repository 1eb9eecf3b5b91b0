import type { Coverage } from '#shared/api/changes.ts';
import type { ApprovalPreview } from '#shared/events/index.ts';
import { oneLine } from '#shared/format.ts';
import type { Mode } from '#shared/settings.ts';

export interface Policy {
  mode: Mode;
  /** A real, absolute path. */
  workspace: string;
  /** Belay's own folder. */
  home: string;
  allow: string[];
  deny: string[];
  /** Present while commands run in the sandbox. With `uncovered`, undo cannot cover the root for that reason. */
  sandbox?: { uncovered?: string };
  /** What undo covers of a command's changes. */
  coverage?(): Promise<Coverage>;
  /** Whether a real path is a secret file under another name, through a link. */
  isLinkedSecret?(path: string): boolean;
  /** Whether the agent made the latest change to a file, named as `workspacePath` does. Other files are listed first. */
  changedByAgent?(path: string): boolean;
  /** Whether undo has a version of such a file that passes `test`. */
  hasCopy?(path: string, test: (content: Buffer) => boolean): boolean;
  /** When the session began, in seconds. A stash from before then is not the agent's. */
  startedAt?: number;
}

export type Verdict =
  /** `unprompted`: a command that runs only because every program in it is known to be read-only. */
  | { kind: 'run'; unprompted: boolean }
  /** The reason is for the model. */
  | { kind: 'refuse'; reason: string }
  /**
   * The reason is for the user. `rules` are what "always" would save, and none when rules cannot cover the call.
   * `risks` are the sentences of the preview that an approval has to have shown.
   */
  | { kind: 'ask'; reason: string; preview: ApprovalPreview; rules: string[]; risks?: string[] };

export const run: Verdict = { kind: 'run', unprompted: false };

export function denied(rule: string): Verdict {
  return { kind: 'refuse', reason: `The user's rules deny \`${rule}\`. Do not try to do the same in another way.` };
}

export function refusedAsReadOnly(cause: string): Verdict {
  return {
    kind: 'refuse',
    reason: `The session is read-only. ${cause} Keep to reading and searching, and tell the user what you would change.`,
  };
}

export function stopConcern(commands: string[]): string {
  return `The session is read-only, and this ends ${commands.map((text) => `\`${oneLine(text, 80)}\``).join(', ')}.`;
}
