import type { CallReview } from '#shared/api/sessions.ts';
import type { EventOf } from '#shared/events/index.ts';
import { count } from '#shared/format.ts';
import { effectOf } from '#shared/session/calls.ts';
import { listSome } from '#shared/session/describe-changes.ts';
import { readArguments } from '../log/call-record.ts';
import type { SessionFolder } from '../log/folder.ts';
import type { Session } from '../log/session.ts';
import { commandEvidence } from '../shell/command-record.ts';
import { fileEvidence } from './file-evidence.ts';
import type { ChangeRecorder } from './recorder.ts';
import { learnSavedSecrets } from './saved-secrets.ts';
import { callChanges } from './versions.ts';

type Findings = Omit<CallReview, 'call' | 'arguments'>;

/** Gathers what can still be learnt about a call that has no ending. What it changed in the root is logged on the way. */
export async function reviewCall(
  session: Session,
  recorder: ChangeRecorder,
  call: EventOf<'tool_started'>,
): Promise<CallReview> {
  const { folder, secrets, state } = session;
  let findings = await investigate(folder, state.workspace, call);
  if (effectOf(call.data) === 'command' || call.data.mirror) {
    const { known, unknown, changes } = await aboutChanges(session, recorder, call);
    findings = {
      ...findings,
      changes,
      known: [...findings.known, ...known],
      unknown: [...findings.unknown, ...unknown],
    };
  }
  learnSavedSecrets(folder, secrets);
  const review = { call, arguments: readArguments(folder, call.data.call_id) ?? {}, ...findings };
  return JSON.parse(secrets.stringify(review));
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
      return aboutCommand(folder, call);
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

async function aboutCommand(folder: SessionFolder, { data }: EventOf<'tool_started'>): Promise<Findings> {
  const command = await commandEvidence(folder, data.call_id);
  const { exitCode, output, survivors } = command;
  // Above 128, a code names the signal that ended the command.
  const ranToEnd = exitCode !== null && exitCode <= 128;
  const ending = ranToEnd
    ? `The command ran to its end, with exit code ${exitCode}.`
    : `A signal ended it, probably the interruption itself, with exit code ${exitCode}.`;
  const known = [
    exitCode === null ? 'No exit code was recorded.' : ending,
    output ? 'Its output up to the interruption was saved.' : 'No output was saved.',
    survivors.length > 0
      ? `It left ${count(survivors.length, 'process', 'processes')} running.`
      : 'None of its processes was found running.',
  ];
  const unknown = [
    ...(ranToEnd ? [] : ['How far the command got.']),
    'What it did outside the workspace or over the network.',
  ];
  return { known, unknown, command };
}

async function aboutChanges(
  session: Session,
  recorder: ChangeRecorder,
  call: EventOf<'tool_started'>,
): Promise<Findings> {
  const { folder, secrets, state } = session;
  const whyUnseen = await recorder.recover(session, call);
  const changes = callChanges({ folder, workspace: state.workspace, callId: call.data.call_id }, secrets);
  const { files, notCovered } = changes;
  if (whyUnseen && files.length === 0) return { known: [], unknown: [`Which files it changed. ${whyUnseen}`] };

  const coverage = await recorder.coverage();
  const unseen = coverage.isCovered ? coverage.leftOut.filter(({ reason }) => reason !== 'cache') : [];
  const undone = files.filter((file) => file.undone).length;
  const unsure = files.filter((file) => file.unsure).map(({ path }) => path);
  const known = [
    files.length > 0
      ? `${count(files.length, 'file')} changed since it started.`
      : 'None of the tracked files changed.',
    ...(undone > 0 ? [`The changes to ${count(undone, 'file')} have been undone.`] : []),
    ...notCovered,
  ];
  const unknown = [
    ...(whyUnseen ? [`Whether other files changed. ${whyUnseen}`] : []),
    ...(unsure.length > 0 ? [`Whether it or someone else changed ${listSome(unsure, 10)}.`] : []),
    ...(unseen.length > 0
      ? [
          `What it did in ${listSome(
            unseen.map(({ path }) => path),
            10,
          )}, where Belay does not look.`,
        ]
      : []),
  ];
  return { known, unknown, changes };
}
