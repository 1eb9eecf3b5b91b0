import type { JsonObject } from '#shared/events/index.ts';

/** What a call would touch, as its tool declares it. Paths are absolute, with links resolved. */
export type Access =
  | { kind: 'none' }
  | { kind: 'read'; path: string }
  | {
      kind: 'write';
      path: string;
      /** False when the file is too large to save for undo. */
      undoable: boolean;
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
    }
  /** Text typed into a running command, which may well be an interpreter. */
  | { kind: 'input'; text: string; command: string }
  | { kind: 'mcp'; tool: string; arguments: JsonObject };
