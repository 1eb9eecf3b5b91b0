import { join } from 'node:path';
import type { JsonObject } from '#shared/events/index.ts';

// Some models were trained to change files with `apply_patch`, and call it whether or not it is offered.

interface FileCall {
  tool: 'edit' | 'write';
  arguments: JsonObject;
  patched: true;
}

/** `cd web && apply_patch <<'EOF'`, the patch, `EOF`, and any commands after it. */
const patchCommand =
  /^\s*(?:(?<cd>cd (?<quote>["']?)(?<folder>[^\s"'$`~;&|*?\\-][^\s"'$`;&|*?\\]*)\k<quote>) *(?:&&|\n)\s*)?apply_patch +<< ?(?<endQuote>["']?)(?<end>\w+)\k<endQuote>\n(?<patch>.*?)\n\k<end>(?:\n(?<rest>.*))?$/s;

export function patchIn(command: string): { cd?: string; folder?: string; patch?: string; rest?: string } {
  return patchCommand.exec(command)?.groups ?? {};
}

/**
 * A patch as one `edit` for each hunk and one `write` for each new file. Undefined if it holds anything else, such as a
 * move, or a hunk with no old lines to say where it goes. Its paths are relative to `folder`.
 */
export function callsForPatch(patch: string, folder = '.'): FileCall[] | undefined {
  const [, body] = /^\s*\*\*\* Begin Patch\n(.*\n)\*\*\* End Patch\s*$/s.exec(patch) ?? [];
  const calls = body?.split(/^(?=\*\*\* \w+ File: )/m).flatMap((section) => callsForFile(section, folder));
  return calls?.length && calls.every((call) => call !== undefined) ? calls : undefined;
}

function callsForFile(section: string, folder: string): (FileCall | undefined)[] {
  const [, action, name, body = ''] = /^\*\*\* (Add|Update) File: ([^\n]+)\n(.*)$/s.exec(section) ?? [];
  if (!name) return [undefined];
  const path = /^([/\\]|\w:)/.test(name) ? name : join(folder, name);
  if (action === 'Add') {
    if (/^[^+]/m.test(body)) return [undefined];
    return [{ tool: 'write', arguments: { path, file_text: side(body, '-') }, patched: true }];
  }
  const hunks = body.split(/^(?:@@.*|\*\*\* End of File)\n/m).filter(Boolean);
  if (hunks.length === 0) return [undefined];
  return hunks.map((hunk) => {
    const [before, after] = [side(hunk, '+'), side(hunk, '-')];
    if (/^[^ +\n-]/m.test(hunk) || !before.trim()) return undefined;
    // The file's last line may have no line break, but a line that is removed takes its break along.
    const [old_str, new_str] = after ? [before.slice(0, -1), after.slice(0, -1)] : [before, after];
    return { tool: 'edit', arguments: { path, old_str, new_str }, patched: true };
  });
}

/** The text of a hunk without the lines that start with `mark`, and without its first column. */
function side(hunk: string, mark: string): string {
  const lines = hunk.split('\n').slice(0, -1);
  return lines.flatMap((line) => (line.startsWith(mark) ? [] : `${line.slice(1)}\n`)).join('');
}
