import type { Data } from '#shared/events/index.ts';
import type { SessionFolder } from '../log/folder.ts';
import type { Session } from '../log/session.ts';
import type { FunctionSpec } from '../models/model.ts';
import { parseIfIntact } from '../platform/disk.ts';
import { sha256 } from '../platform/text.ts';

/** The start of every generator prompt. It is recorded, so that a past prompt never depends on today's code or files. */
export interface Setup {
  instructions: string;
  tools: FunctionSpec[];
  /** The workspace, the system, the instruction files and the skills. */
  project: string;
}

export function recordSetup(
  session: Session,
  setup: Setup,
  loaded: Pick<Data<'setup'>, 'instruction_files' | 'problems'>,
  current?: Data<'setup'>,
): void {
  const json = session.secrets.stringify(setup);
  const hash = sha256(json).slice(0, 16);
  if (hash === current?.hash && session.folder.readArtifact(current.artifact)?.toString() === json) return;
  const artifact = session.folder.writeArtifact(`setup-${hash}.json`, json, { sync: true });
  session.append('setup', { artifact, hash, ...loaded });
}

export function readSetup(folder: SessionFolder, recorded: Data<'setup'> | undefined): Setup {
  const json = recorded && folder.readArtifact(recorded.artifact)?.toString();
  return (parseIfIntact(json) as Setup | undefined) ?? { instructions: '', tools: [], project: '' };
}
