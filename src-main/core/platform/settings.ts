import { join, resolve } from 'node:path';
import envPaths from 'env-paths';
import * as z from 'zod';
import { BelayError } from '#shared/errors.ts';
import { type Settings, settingsSchema } from '#shared/settings.ts';
import { parseJsonc, readText } from './disk.ts';
import { editJsonc } from './jsonc.ts';

export function belayHome(env: NodeJS.ProcessEnv): string {
  return resolve(env.BELAY_HOME || envPaths('belay', { suffix: '' }).data);
}

let latest: { text: string; settings: Settings } | undefined;

/** Read afresh each time, which is before every call: the window, the CLI and the user's editor all write this file. */
export function readSettings(home: string): Settings {
  const file = join(home, 'settings.json');
  const text = readText(file) ?? '';
  if (latest?.text !== text) latest = { text, settings: checked(parseJsonc(text, file), file) };
  return latest.settings;
}

/** Sets the value at `path`, or removes it when undefined, and keeps the file's comments. */
export function changeSetting(home: string, path: string[], value: unknown): Settings {
  const file = join(home, 'settings.json');
  editJsonc(
    file,
    () => [[path, value]],
    (document) => checked(document, file),
  );
  return readSettings(home);
}

function checked(document: unknown, file: string): Settings {
  const parsed = settingsSchema.safeParse(document ?? {});
  if (parsed.success) return parsed.data;
  throw new BelayError('BadConfig', `${file} has a wrong value:\n${z.prettifyError(parsed.error)}`);
}
