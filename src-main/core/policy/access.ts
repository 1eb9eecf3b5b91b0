import type { JsonObject } from '#shared/events/index.ts';
import type { Destination } from '#shared/grants.ts';

/**
 * What a call would touch, as its tool declares it. Paths are absolute, with links resolved.
 * Stored approvals hold a hash of its JSON, so a new field must be absent wherever it does not apply.
 */
export type Access =
  | { kind: 'none' }
  | { kind: 'read'; path: string }
  | {
      kind: 'write';
      path: string;
      /** False when the file is too large to save for undo. */
      undoable: boolean;
      /** It is in the sandbox's own `/tmp`. */
      isScratch?: true;
      /** How many other names (hard links) the file has. They change with it, wherever they are. */
      otherLinks?: number;
      /** The unified diff of the real bytes. Only an approval needs it, so it is made on demand. */
      diff(): string;
    }
  | {
      kind: 'command';
      command: string;
      shell: 'bash' | 'powershell';
      /** The shell's actual directory. */
      cwd: string;
      /** Those of `names` that no longer mean what they meant when the shell started: a PATH change, alias or function. */
      redefined(names: string[]): Promise<string[]>;
      /** The running commands that are ended first, by a reset. */
      stops?(): string[];
      /** It is to run outside the sandbox: the model's reason, and the variables that it takes from the shell. */
      outside?: { reason: string; variables: Record<string, string> };
    }
  /**
   * Text typed into a running command, which may well be an interpreter. With `stops`, the command is ended instead.
   * `sandboxed`: that command runs in the sandbox.
   */
  | { kind: 'input'; text: string; command: string; stops?: true; sandboxed?: true }
  /**
   * A click, typing or a key on the previewed page. `isConfined`: its server runs in the sandbox.
   * Without a `deed`, the page of a server that is not the session's own is opened.
   */
  | {
      kind: 'page';
      url: string;
      destination: Destination;
      deed?: { target: string; text?: string; isConfined: boolean };
    }
  /** `onlyReads`: it reads a resource, which by the protocol has no effect. */
  | { kind: 'mcp'; tool: string; arguments: JsonObject; onlyReads?: boolean };

export type AccessOf<Kind extends Access['kind']> = Extract<Access, { kind: Kind }>;
