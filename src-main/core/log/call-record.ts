import * as z from 'zod';
import type { Attachment, Data, JsonObject } from '#shared/events/index.ts';
import { parseIfIntact } from '../platform/disk.ts';
import type { Secrets } from '../platform/secrets.ts';
import type { SessionFolder } from './folder.ts';

// A call's artifacts: `<call_id>-request.json` before it runs, `<call_id>.json` after.

const json = z.record(z.string(), z.unknown());
const resultRecord = z.object({
  observation: z.object({ text: z.string(), images: z.custom<Attachment[]>().optional() }),
});

export interface Observation {
  text: string;
  is_error: boolean;
  exit_code: number | null;
  images?: Attachment[];
}

export function saveArguments(
  folder: SessionFolder,
  secrets: Secrets,
  callId: string,
  tool: string,
  input: JsonObject,
): string {
  return folder.writeArtifact(`${callId}-request.json`, secrets.stringify({ tool, arguments: input }));
}

export function saveResult(
  folder: SessionFolder,
  secrets: Secrets,
  callId: string,
  input: JsonObject,
  observation: Observation,
): string {
  return folder.writeArtifact(`${callId}.json`, secrets.stringify({ arguments: input, observation }));
}

export function readArguments(folder: SessionFolder, callId: string): JsonObject | undefined {
  const saved = json.safeParse(readJson(folder, `${callId}-request.json`)).data;
  // JevSeek may save the arguments alone.
  return json.safeParse(saved?.arguments).data ?? saved;
}

/** The result as the model was given it. Artifacts are not synced, so after a power cut only the preview may be left. */
export function readResult(folder: SessionFolder, finished: Data<'tool_finished'>): string {
  if (!finished.artifact) return finished.text;
  return (
    readResultRecord(folder, finished.artifact)?.text ?? `${finished.text}\n[Only this preview of the result survives.]`
  );
}

export function readResultRecord(
  folder: SessionFolder,
  reference: string,
): Pick<Observation, 'text' | 'images'> | undefined {
  return resultRecord.safeParse(readJson(folder, reference)).data?.observation;
}

function readJson(folder: SessionFolder, reference: string): unknown {
  return parseIfIntact(folder.readArtifact(reference)?.toString());
}
