import type { Coverage } from '#shared/api/changes.ts';
import { parseFolderRule } from '#shared/grants.ts';
import type { ChangeRecorder } from '../changes/recorder.ts';
import { readSettings } from '../platform/settings.ts';
import type { Policy } from '../policy/judge.ts';
import { projectSettings } from '../workspace/project.ts';
import type { OpenSession, Run } from './run.ts';

interface Sources {
  home: string;
  changes: ChangeRecorder;
  parent: Run | undefined;
  /** The rules that the front end gave for this run alone. */
  granted: string[];
}

/** The mode and the rules that hold for the session now. */
export function policyOf({ session, context }: OpenSession, { home, changes, parent, granted }: Sources): Policy {
  const { state, secrets } = session;
  const settings = readSettings(home);
  const { allow, deny } = projectSettings(settings, state.project);
  return {
    mode: state.planning ? 'read-only' : (state.mode ?? settings.mode),
    workspace: state.workspace,
    home,
    // An exploration's commands get no host, at which they could have an effect.
    allow: parent ? parent.policy().allow.filter(parseFolderRule) : [...allow, ...granted, ...(state.rules ?? [])],
    deny,
    changedByAgent: (path) => Boolean(context.ledger.files.get(path)?.changes),
    hasCopy: (path, test) => changes.hasCopy(path, test),
    startedAt: state.createdAt,
    coverage: () => (parent ? nothingToCover() : changes.coverage()),
    isLinkedSecret: (path) => secrets.isFile(path),
  };
}

/** An exploration cannot write, so it needs no copy for undo. */
export async function nothingToCover(): Promise<Coverage> {
  return { isCovered: true, leftOut: [] };
}
