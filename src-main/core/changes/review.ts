import type { CallReview } from '#shared/api/sessions.ts';
import type { EventOf } from '#shared/events/index.ts';
import { count } from '#shared/format.ts';
import { effectOf } from '#shared/session/calls.ts';
import { readArguments } from '../log/call-record.ts';
import type { SessionFolder } from '../log/folder.ts';
import type { Secrets } from '../platform/secrets.ts';
import { keepEnds } from '../platform/text.ts';
import { commandEvidence } from '../shell/command-record.ts';
import { filesModified } from '../workspace/workspace-files.ts';
import { fileEvidence } from './file-evidence.ts';

type Findings = Pick<CallReview, 'known' | 'unknown' | 'file' | 'command'>;

const listedFiles = 50;

/** Gathers what can still be learnt about a call that has no ending. */
export async function reviewCall(
  folder: SessionFolder,
  workspace: string,
  secrets: Secrets,
  call: EventOf<'tool_started'>,
): Promise<CallReview> {
  const findings = await investigate(folder, workspace, call);
  const review = { call, arguments: readArguments(folder, call.data.call_id) ?? {}, ...findings };
  return JSON.parse(secrets.stringify(review));
}

/** The review in plain text, for the model and the terminal. */
export function describeReview({ known, unknown, command }: CallReview): string {
  return [
    ...known.map((fact) => `Known: ${fact}`),
    ...unknown.map((gap) => `Not known: ${gap}`),
    ...(command?.modifiedFiles.length ? [`Modified: ${command.modifiedFiles.join(', ')}`] : []),
    ...(command?.survivors ?? []).map(({ pid, command: line }) => `Still running: ${pid} ${line}`),
    ...(command?.output ? [`Output so far:\n${keepEnds(command.output, 3000)}`] : []),
  ].join('\n');
}

function investigate(
  folder: SessionFolder,
  workspace: string,
  call: EventOf<'tool_started'>,
): Findings | Promise<Findings> {
  switch (effectOf(call.data)) {
    case 'file':
      return aboutFile(folder, workspace, call);
    case 'command':
      return aboutCommand(folder, workspace, call);
    case 'input':
      return {
        known: ['The text was about to be typed into a running command.'],
        unknown: ['Whether the command read it, and what it then did.'],
      };
    default:
      return {
        known: ['The request was recorded, and no answer to it was.'],
        unknown: ['Whether the server received it and acted on it. Only the remote side can tell, so look there.'],
      };
  }
}

async function aboutFile(
  folder: SessionFolder,
  workspace: string,
  { data }: EventOf<'tool_started'>,
): Promise<Findings> {
  if (!data.change) {
    return {
      known: ['No hash of the file was recorded.'],
      unknown: [`Whether ${data.target} was changed. Compare it with the request.`],
    };
  }
  const file = await fileEvidence(folder, workspace, data.change);
  const { path } = file;
  switch (file.verdict) {
    case 'applied':
      return {
        file,
        known: [`The change was applied: ${path} is byte for byte what the call meant to write.`],
        unknown: [],
      };
    case 'not_applied': {
      const state = data.change.before === null ? 'does not exist' : 'is byte for byte as it was before the call';
      return { file, known: [`The change was not applied: ${path} ${state}.`], unknown: [] };
    }
    case 'changed_since':
      return {
        file,
        known: [
          `${path} has changed since: it is neither what it was before the call nor what the call meant to write.`,
        ],
        unknown: ['Whether the change was applied before something else changed the file.'],
      };
  }
}

async function aboutCommand(
  folder: SessionFolder,
  workspace: string,
  { data, time }: EventOf<'tool_started'>,
): Promise<Findings> {
  const [evidence, modified] = await Promise.all([
    commandEvidence(folder, data.call_id),
    filesModified(workspace, [{ from: time, to: Date.now() / 1000 }]),
  ]);
  const { exitCode, output, survivors } = evidence;
  const { length } = modified.files;
  const known = [
    exitCode === null ? 'No exit code was recorded.' : `The command ran to its end, with exit code ${exitCode}.`,
    output ? 'Its output up to the interruption was saved.' : 'No output was saved.',
    length > 0 ? `${count(length, 'file')} changed since it started.` : 'No changed file was found.',
    survivors.length > 0
      ? `It left ${count(survivors.length, 'process', 'processes')} running.`
      : 'None of its processes was found running.',
  ];
  const unknown = [
    ...(exitCode === null ? ['How far the command got.'] : []),
    ...(length > 0 ? [`Whether this command is what changed ${length > 1 ? 'those files' : 'that file'}.`] : []),
    ...(modified.incomplete
      ? ['Whether other files were modified: the workspace could not be looked through in full.']
      : []),
    'What it deleted, or did outside the workspace or over the network.',
  ];
  const modifiedFilesIncomplete = modified.incomplete || length > listedFiles;
  return {
    known,
    unknown,
    command: { ...evidence, modifiedFiles: modified.files.slice(0, listedFiles), modifiedFilesIncomplete },
  };
}
