import { join, resolve } from 'node:path';
import envPaths from 'env-paths';
import { applyEdits, modify } from 'jsonc-parser';
import * as z from 'zod';
import { BelayError } from '#shared/errors.ts';
import { type Settings, settingsSchema } from '#shared/settings.ts';
import { parseJsonc, readText, replaceFile } from './disk.ts';

export function belayHome(env: NodeJS.ProcessEnv): string {
  return resolve(env.BELAY_HOME || envPaths('belay', { suffix: '' }).data);
}

let latest: { text: string; settings: Settings } | undefined;

/** Read afresh each time, which is before every call: the window, the CLI and the user's editor all write this file. */
export function readSettings(home: string): Settings {
  const file = join(home, 'settings.json');
  const text = readText(file) ?? '';
  if (latest?.text !== text) latest = { text, settings: parseSettings(text, file) };
  return latest.settings;
}

/** Sets the value at `path`, or removes it when undefined, and keeps the file's comments. */
export function changeSetting(home: string, path: string[], value: unknown): Settings {
  const file = join(home, 'settings.json');
  const before = readText(file) ?? '';
  parseJsonc(before, file);
  const after = applyEdits(
    before,
    modify(before, path, value, { formattingOptions: { insertSpaces: true, tabSize: 2 } }),
  );
  const settings = parseSettings(after, file);
  replaceFile(file, after);
  return settings;
}

function parseSettings(text: string, file: string): Settings {
  const parsed = settingsSchema.safeParse(parseJsonc(text, file) ?? {});
  if (parsed.success) return parsed.data;
  throw new BelayError('BadConfig', `${file} has a wrong value:\n${z.prettifyError(parsed.error)}`);
}
