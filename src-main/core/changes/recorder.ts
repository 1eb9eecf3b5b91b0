import { setTimeout as sleep } from 'node:timers/promises';
import type { Coverage } from '#shared/api/changes.ts';
import type { Data, EventOf, StartFacts } from '#shared/events/index.ts';
import { formatBytes } from '#shared/format.ts';
import { describeChanges, describeFilesChanged } from '#shared/session/describe-changes.ts';
import type { SessionFolder } from '../log/folder.ts';
import type { Session } from '../log/session.ts';
import { untilAborted } from '../platform/abort.ts';
import { realPath } from '../platform/real-path.ts';
import { isFolder } from '../workspace/paths.ts';
import { copiesCapBytes, hasRoomFor, readCopy } from './copies.ts';
import { FileHistory } from './file-history.ts';
import type { Author, AuthorOf } from './found-changes.ts';
import { handworkTest } from './handwork.ts';
import { readHead } from './head.ts';
import { JournalReader, loadSaving, namedFiles } from './journal-reader.ts';
import { Activities, type Activity, heartbeatMs } from './tracker/activity.ts';
import { NotCovered } from './tracker/left-out.ts';
import type { Mirror, SeenChange } from './tracker/mirror.ts';
import { mirrorDirOf } from './tracker/storage.ts';
import { holdTracker, type Tracker, type TrackerOptions, whyNotCovered } from './tracker/tracker.ts';

export interface RecorderOptions extends TrackerOptions {
  folder: SessionFolder;
  /** A job, or a command that was left running. */
  hasBackgroundWork(): boolean;
}

type FilesChanged = Data<'files_changed'>;

const warmAfterMs = 100;
const progressAfterMs = 1000;
/** How long a follow-up waits to learn what the user has changed. After that, the model is told at its next command. */
const maxRequestDelayMs = 250;
/** A command outlives its session's last heartbeat by up to one beat, and the moment that it takes to end it. */
const deathSlackMs = 3 * heartbeatMs;
/** FAT keeps a file's time to two seconds. */
const coarsestClockMs = 2000;

/**
 * Puts what the tracker sees on one session's record. It decides from when a change was seen whose it is:
 * the agent's during a call that can have made it, possibly the agent's while its job runs, and otherwise not.
 */
export class ChangeRecorder {
  readonly root: string;
  readonly #options: RecorderOptions;
  readonly #folder: SessionFolder;
  readonly #tracker: Tracker;
  readonly #release: () => Promise<void>;
  readonly #journal: JournalReader;
  #call: { id: string; head: string | undefined; mirrorId: string; hadJobs: boolean } | undefined;
  #isWriting = false;
  #warming: NodeJS.Timeout | undefined;

  constructor(options: RecorderOptions) {
    ({ tracker: this.#tracker, release: this.#release } = holdTracker(options));
    this.root = options.root;
    this.#options = options;
    this.#folder = options.folder;
    this.#journal = new JournalReader(options.folder, this.#tracker.root);
  }

  /** Whether a command that started now could be undone, and at which paths it could not. */
  async coverage(): Promise<Coverage> {
    if (hasRoomFor(this.#folder, [1])) return this.#tracker.coverage();
    return { isCovered: false, why: `This session’s copies for undo have reached ${formatBytes(copiesCapBytes)}.` };
  }

  /** Whether one of the session's saved versions of a file passes `test`. */
  hasCopy(path: string, test: (content: Buffer) => boolean): boolean {
    const steps = FileHistory.of(this.#folder).stepsByPath.get(path) ?? [];
    const hashes = new Set(steps.flatMap(({ change }) => [change.before, change.after]));
    return [...hashes].reverse().some((hash) => {
      const content = readCopy(this.#folder, hash);
      return !!content && test(content);
    });
  }

  /** Catches up in the background, once the model's prompt has had time to leave. */
  warmSoon(): void {
    this.#warming ??= setTimeout(() => {
      void this.#warm().then(() => (this.#warming = undefined));
    }, warmAfterMs).unref();
  }

  /** At the start of a run, tells the model what others have changed since the last one. */
  async beforeRequest(session: Session): Promise<void> {
    if (!this.#journal.cursor) return;
    const isReady = await Promise.race([
      this.#warm().then(() => true),
      sleep(maxRequestDelayMs, false, { ref: false }),
    ]);
    if (isReady) await this.settle(session);
  }

  /** Why a command could not be undone, where that is known without waiting. */
  get knownProblem(): string | undefined {
    return this.#tracker.problem?.message;
  }

  /** Why the disk cannot take what a command could destroy. It looks only if the last look did not go well. */
  async diskProblem(session: Session, callId: string, signal: AbortSignal): Promise<string | undefined> {
    if (this.#tracker.isHealthy) return undefined;
    await this.#showingProgress(session, callId, untilAborted(this.#warm(), signal));
    return this.#tracker.problem?.isOfDisk ? this.knownProblem : undefined;
  }

  /** Resolves once all that the call could destroy is stored. With `needsDisk`, a failure of the disk is thrown. */
  async beforeCall(session: Session, id: string, signal: AbortSignal, needsDisk: boolean): Promise<StartFacts> {
    this.#call = undefined;
    const head = readHead(this.root);
    const hadJobs = this.#options.hasBackgroundWork();
    const begin = async (mirror: Mirror): Promise<StartFacts> => {
      await this.#collectBetweenCalls(session, mirror);
      signal.throwIfAborted();
      this.#tracker.activities.begin(this.#folder.id);
      this.#call = { id, head, mirrorId: mirror.position.id, hadJobs };
      return { mirror: mirror.position, head };
    };
    try {
      // A call that was stopped while it waited must not log anything when its turn comes.
      const started = this.#tracker.look((mirror) => (signal.aborted ? undefined : begin(mirror)));
      // What saves the changes afterwards loads meanwhile.
      const [facts = {}] =
        (await this.#showingProgress(session, id, untilAborted(Promise.all([started, loadSaving()]), signal))) ?? [];
      signal.throwIfAborted();
      return facts;
    } catch (error) {
      if (this.#call) this.#endActivity();
      this.#call = undefined;
      signal.throwIfAborted();
      if (needsDisk && !(error instanceof NotCovered)) throw error;
      return { untracked: whyNotCovered(error), head };
    }
  }

  /**
   * Logs what the call changed, and returns that as lines for the model. If it throws, the review can still find out.
   * `continues` is the call that started the command which this one waited for.
   */
  async afterCall(session: Session, id: string, continues?: string): Promise<string[]> {
    const call = this.#call;
    if (call?.id !== id) return [];
    const head = headMove(call.head, readHead(this.root));
    const collect = async (mirror: Mirror, why?: string): Promise<FilesChanged | undefined> => {
      const untracked =
        mirror.position.id === call.mirrorId ? why : 'The copy from before it was deleted while it ran.';
      const authorOf = this.#authorDuring(continues ?? id, mirror, call.hadJobs);
      const changed = await this.#journal.readOn(session, mirror, authorOf, {
        call_id: continues ?? id,
        head,
        untracked,
      });
      this.#endActivity();
      return changed;
    };
    try {
      const changed = await this.#showingProgress(session, id, this.#tracker.look(collect)).catch((error) => {
        if (error instanceof NotCovered) return this.#tracker.read((mirror) => collect(mirror, error.message));
        throw error;
      });
      return changed ? describeFilesChanged(changed, namedFiles) : [];
    } catch (error) {
      this.#tracker.activities.abandon(this.#folder.id);
      throw error;
    } finally {
      this.#call = undefined;
    }
  }

  /** Another session's command must not take this write for its own work. */
  beforeWrite(path: string): void {
    const { activities } = this.#tracker;
    this.#isWriting = activities.list().some(({ isLive }) => isLive) && !this.#ownActivity();
    if (this.#isWriting) activities.begin(this.#folder.id, path);
  }

  async afterWrite(): Promise<void> {
    if (!this.#isWriting) return;
    this.#isWriting = false;
    // If it cannot look, then neither can that command's session, which reports it.
    await Promise.allSettled([this.#tracker.look(() => {})]);
    this.#tracker.activities.end(this.#folder.id);
  }

  /** Whether anything has changed that the session has not yet taken in. */
  async hasNews(): Promise<boolean> {
    const from = this.#journal.cursor?.position;
    if (!from || !isFolder(this.root)) return false;
    const [seen] = await Promise.allSettled([this.#tracker.look((mirror) => mirror.changesSince(from))]);
    return seen.status === 'fulfilled' && !!seen.value?.length;
  }

  /**
   * Between calls: logs what jobs have changed, and tells the model what others have. `thorough` then scans too, for
   * what a watcher cannot see, such as a write through a memory map. Returns why it could not look, if it could not.
   */
  async settle(session: Session, { thorough = false } = {}): Promise<string | undefined> {
    // What an interrupted call changed is for `recover`.
    const isInCall = (): boolean => !!this.#call || session.state.calls.some(({ state }) => state === 'running');
    if (isInCall() || !this.#journal.cursor || !isFolder(this.root)) return undefined;
    try {
      await this.#tracker.look(async (mirror) => {
        if (isInCall()) return;
        await this.#collectBetweenCalls(session, mirror);
        this.#endActivity();
      });
      if (thorough && this.#tracker.isWatching) {
        const call_id = FileHistory.of(this.#folder).lastCommand;
        await this.#tracker.look((mirror) => this.#journal.readOn(session, mirror, () => 'unsure', { call_id }), {
          thorough,
        });
      }
      return undefined;
    } catch (error) {
      return whyNotCovered(error);
    }
  }

  /** Logs what has changed since an interrupted call began. Returns why that cannot be known, if it cannot. */
  async recover(session: Session, { data, time }: EventOf<'tool_started'>): Promise<string | undefined> {
    if (!data.mirror) return data.untracked ?? 'It ran in an earlier version of Belay.';
    // It may only have been moved, or be on a drive that is not connected.
    if (!isFolder(this.root)) return `There is no folder at ${this.root} now.`;
    const aliveMs = (this.#ownActivity()?.lastAliveMs ?? time * 1000) + deathSlackMs;
    // A file that is older than the command differs because the session now points at another copy of the folder.
    const isInTime = ({ timeMs }: SeenChange): boolean => timeMs >= time * 1000 - coarsestClockMs && timeMs <= aliveMs;
    const logged = FileHistory.of(this.#folder).gaps.findLast(({ callId, head }) => callId === data.call_id && head);
    const head = headMove(logged?.head?.after ?? data.head, readHead(this.root));
    try {
      return await this.#tracker.look(async (mirror) => {
        const isKept = mirror.position.id === data.mirror?.id;
        // Its jobs are not known any more.
        const during = this.#authorDuring(data.call_id, mirror, true);
        const authorOf: AuthorOf = (change, facts) => (isInTime(change) ? during(change, facts) : 'unsure');
        await this.#journal.readOn(session, mirror, authorOf, { call_id: data.call_id, head });
        return isKept ? undefined : 'The copy from before it has been cleared.';
      });
    } catch (error) {
      return whyNotCovered(error);
    }
  }

  async close(): Promise<void> {
    clearTimeout(this.#warming);
    this.#tracker.activities.abandon(this.#folder.id);
    await this.#release();
  }

  /** A failure comes again at the next call, which reports it. */
  #warm(): Promise<unknown> {
    return Promise.allSettled([this.#tracker.tidy()]);
  }

  /** The session's activity outlasts a call only while it has background work, or when its process died. */
  async #collectBetweenCalls(session: Session, mirror: Mirror): Promise<void> {
    const own = this.#ownActivity();
    const untilMs = !own || own.path ? 0 : own.isLive ? Infinity : own.lastAliveMs + deathSlackMs;
    const { lastBackgroundCall, lastCommand } = FileHistory.of(this.#folder);
    const authorOf = ({ timeMs }: SeenChange): Author => (untilMs > 0 && timeMs <= untilMs ? 'unsure' : 'other');
    const changed = await this.#journal.readOn(session, mirror, authorOf, {
      call_id: lastBackgroundCall ?? lastCommand,
    });
    const description = describeChanges(changed?.changes.filter(({ ignored }) => !ignored) ?? [], namedFiles);
    if (description) session.append('notice', { topic: 'job_changes', text: `[While a job ran, ${description}]` });
  }

  /** Unless the session is still at work, here or in another process. */
  #endActivity(): void {
    const own = this.#ownActivity();
    const isElsewhere = own?.isLive && !this.#tracker.activities.isOwn(this.#folder.id);
    if (!this.#options.hasBackgroundWork() && !isElsewhere) this.#tracker.activities.end(this.#folder.id);
  }

  #ownActivity(): Activity | undefined {
    return this.#tracker.activities.list().find(({ sessionId }) => sessionId === this.#folder.id);
  }

  /** Whose a change is that was made while a call ran. */
  #authorDuring(callId: string, mirror: Mirror, hadJobs: boolean): AuthorOf {
    const history = FileHistory.of(this.#folder);
    const reach = history.reaches.get(callId);
    if (reach?.nothing) return () => (hadJobs ? 'unsure' : 'other');
    const isHandwork = reach && handworkTest(reach, { mirror, history });
    return (change, facts) => {
      const othersWorked = change.during.some((sessionId) => sessionId !== this.#folder.id);
      return othersWorked || isHandwork?.(change, facts) ? 'unsure' : 'agent';
    };
  }

  async #showingProgress<Result>(session: Session, call_id: string, work: Promise<Result>): Promise<Result> {
    let isShown = false;
    const show = (done: boolean): void => {
      isShown = true;
      session.show('tracker_progress', { call_id, files: this.#tracker.visited, done });
    };
    const timer = setInterval(show, progressAfterMs, false);
    try {
      return await work;
    } finally {
      clearInterval(timer);
      if (isShown) show(true);
    }
  }
}

/** Whether some of what a session did in `root` may not be on its record yet. */
export function isBehind(home: string, root: string, sessionId: string): boolean {
  return new Activities(mirrorDirOf(home, realPath(root))).list().some((one) => one.sessionId === sessionId);
}

function headMove(before: string | undefined, after: string | undefined): FilesChanged['head'] {
  return before === after ? undefined : { before: before ?? 'no repository', after: after ?? 'no repository' };
}
