import * as z from 'zod';

// Fields that JevSeek does not write are optional, so that its sessions open as they are.
export const text = z.string();
export const number = z.number();
export const flag = z.boolean().optional();
export const json = z.record(text, z.unknown());
/** A file in the session folder, relative to it. */
export const artifact = text;
/** A file's real path: relative to the workspace with forward slashes, or absolute when it lies outside. */
export const path = text;
export const call = { call_id: text, tool: text, target: text.catch('') };

export const attachment = z.object({ name: text, mime: text, bytes: number, artifact });

/** Hashes are SHA-256 of the file's bytes and name its saved copies; null means that there is no file. */
export const fileChange = z.object({
  path,
  before: text.nullable(),
  after: text.nullable(),
  added: number,
  removed: number,
});

/** What the model was shown of a file. */
export const fileRead = z.object({
  path,
  hash: text,
  /** The first and the last line. Absent when the whole file was shown. */
  lines: z.tuple([number, number]).optional(),
  /** How many lines the file has, beside `lines`. */
  line_count: number.optional(),
  /** Those among `lines` that were too long to show whole. */
  cut_lines: z.array(number).optional(),
});

export type FileRead = z.infer<typeof fileRead>;
export type Attachment = z.infer<typeof attachment>;
export type FileChange = z.infer<typeof fileChange>;
export type JsonObject = z.infer<typeof json>;
