import type { SessionOptions } from '#shared/api/sessions.ts';
import { messageOf, toFailure } from '#shared/errors.ts';
import type { Data, EventKind } from '#shared/events/index.ts';
import { oneLine } from '#shared/format.ts';
import type { Liveness } from '#shared/session/calls.ts';
import { isExploration } from '#shared/session/exploration.ts';
import type { SessionState } from '#shared/session/state.ts';
import { nothingToCover } from '../agent/policy.ts';
import type { OpenSession } from '../agent/run.ts';
import { ChangeRecorder, isBehind } from '../changes/recorder.ts';
import type { SessionFolder } from '../log/folder.ts';
import type { Session } from '../log/session.ts';
import { Preview } from '../preview/preview.ts';
import { isSwitchedOff } from '../sandbox/availability.ts';
import { Sandbox } from '../sandbox/sandbox.ts';
import { Shell } from '../shell/shell.ts';
import { withRipgrep } from '../workspace/ripgrep.ts';
import type { RuntimeHost } from './host.ts';

/** The session's runtime, as far as its processes need it. */
interface Owner {
  readonly folder: SessionFolder;
  readonly options: SessionOptions;
  readonly live: Liveness;
  acquire(): { release(): void };
  write<Result>(action: (session: Session) => Result | Promise<Result>): Promise<Result>;
  append<Kind extends EventKind>(kind: Kind, data: Data<Kind>): Promise<void>;
}

/** What runs in a session and can outlast a run: its shell and jobs, their sandbox, and the record of their changes. */
export class SessionProcesses {
  /** The page of the session's servers, where the front end has a browser. */
  readonly preview: Preview | undefined;
  readonly #host: RuntimeHost;
  readonly #owner: Owner;
  #shell: Shell | undefined;
  #sandbox: Sandbox | undefined;
  /** Where the log's account of the shell stood when the last run here ended. */
  #shellSeq = 0;
  #releaseJobs: (() => void) | undefined;
  #changes: ChangeRecorder | undefined;

  constructor(host: RuntimeHost, owner: Owner) {
    this.#host = host;
    this.#owner = owner;
    const { browser, secrets } = host;
    const onChange = (): void => host.tell((listener) => listener.previewChanged?.(owner.folder.id));
    this.preview = browser && new Preview({ browser, secrets, folder: owner.folder, onChange });
  }

  /** Absent until the session has run here. */
  get shell(): Shell | undefined {
    return this.#shell;
  }

  /** It comes and goes with the shell. */
  get sandbox(): Sandbox | undefined {
    return this.#sandbox;
  }

  get #hasJobs(): boolean {
    return this.#shell?.jobs().some(({ running }) => running) ?? false;
  }

  /** What puts the changes in `root` on the session's record. */
  changes(root: string): ChangeRecorder {
    if (this.#changes?.root === root) return this.#changes;
    void this.#changes?.close();
    const { folder } = this.#owner;
    const hasBackgroundWork = (): boolean => this.#owner.live.commandRunning || this.#hasJobs;
    const { sessionsDir } = folder;
    this.#changes = new ChangeRecorder({ home: this.#host.home, sessionsDir, root, folder, hasBackgroundWork });
    return this.#changes;
  }

  /** Gets the shell ready for a run, and returns whether it is another than the one that the log last knew. */
  async beginRun({ session, progress }: OpenSession): Promise<{ shell: Shell; sandbox: Sandbox; isNew: boolean }> {
    // Another process has had a turn with a shell of its own, and the model has forgotten this one.
    if (this.#shell && this.#shellSeq !== progress.shellSeq) await this.closeShell();
    const isNew = !this.#shell;
    this.#sandbox ??= this.#newSandbox(session.state);
    this.#shell ??= this.newShell(session.state.workspace);
    const processes = { shell: this.#shell, sandbox: this.#sandbox, isNew };
    if (isNew) await this.#sandbox.recover();
    return processes;
  }

  endRun({ progress }: OpenSession): void {
    this.#shellSeq = progress.shellSeq;
    this.#holdForCommand();
    this.#parkShell();
  }

  /** What a process may write is fixed at its start, so taking that away means stopping it. It never rejects. */
  async enforceRights(): Promise<void> {
    const warn = (message: string): void => this.#host.tell((listener) => listener.warning?.(message));
    try {
      for (const command of (await this.#shell?.stopOverreaching()) ?? [])
        warn(
          `“${oneLine(this.#host.secrets.redact(command), 80)}” was stopped, as it had access that you have taken away.`,
        );
    } catch (error) {
      warn(`The running commands could not be held to the present rules: ${messageOf(error)}`);
    }
  }

  /** Ends the shell and its jobs. The next run gets a new one, and its model is told. */
  async closeShell(): Promise<void> {
    const [shell, sandbox] = [this.#shell, this.#sandbox];
    this.#shell = this.#sandbox = undefined;
    await shell?.close().finally(() => this.#holdForJobs());
    await sandbox?.close();
    // If this fails, whoever opens the session next finds those changes.
    if (shell) await Promise.allSettled([this.#logBackgroundChanges()]);
  }

  async close(): Promise<void> {
    await this.preview?.close();
    await this.closeShell();
    await this.#changes?.close();
    this.#changes = undefined;
  }

  /** A command that outlives its run keeps the lock, or another process would take it for an interrupted one. */
  #holdForCommand(): void {
    const command = this.#shell?.runningCommand;
    if (command) this.#inBackground(this.#owner.write(() => command.ended));
  }

  /** So does a job, or another process would report it lost, and its ending could not be logged. */
  #holdForJobs(): void {
    if (this.#hasJobs) this.#releaseJobs ??= this.#owner.acquire().release;
    else {
      const release = this.#releaseJobs;
      this.#releaseJobs = undefined;
      release?.();
    }
  }

  #logEnding<Kind extends 'command_ended' | 'job_ended'>(kind: Kind, data: Data<Kind>): void {
    const logged = this.#owner.append(kind, data).then(() => this.#logBackgroundChanges());
    this.#inBackground(logged.finally(() => this.#parkShell()));
  }

  async #logBackgroundChanges(): Promise<void> {
    const changes = this.#changes;
    if (changes && isBehind(this.#host.home, changes.root, this.#owner.folder.id))
      await this.#owner.write((session) => changes.settle(session));
  }

  /** An idle session keeps what its shell held, and no process. */
  #parkShell(): void {
    if (this.#shell && !this.#owner.live.running) this.#inBackground(this.#shell.park());
  }

  #newSandbox({ workspace: root, project }: SessionState): Sandbox {
    const host = this.#host;
    const { folder } = this.#owner;
    const explores = isExploration(folder.id);
    return new Sandbox({
      root,
      project,
      belayHome: host.home,
      session: folder.dir,
      sessionsDir: folder.sessionsDir,
      environment: async () => withRipgrep(await host.environment()),
      isSwitchedOff: () => isSwitchedOff(host.env, this.#owner.options),
      warn: (message) => explores || host.tell((listener) => listener.warning?.(message)),
      canAsk: () => !this.#owner.options.nobodyToAsk,
      coverage: () => (explores ? nothingToCover() : this.changes(root).coverage()),
      log: (kind, data) => this.#owner.append(kind, data),
    });
  }

  newShell(workspace: string): Shell {
    const { secrets } = this.#host;
    const shell: Shell = new Shell({
      workspace,
      folder: this.#owner.folder,
      secrets,
      environment: async () => withRipgrep(await this.#host.environment()),
      sandbox: this.#sandbox,
      onLateEnd: (call_id, exit_code) => {
        // A command that ends because Belay is closing was cut short, so it stays open for review.
        if (this.#shell === shell) this.#logEnding('command_ended', { call_id, exit_code });
      },
      onJobEnd: ({ callId: call_id, job, exitCode: exit_code, stoppedByUser, lostRights }) => {
        const by = stoppedByUser ? 'user' : lostRights && 'rights';
        if (this.#shell === shell) this.#logEnding('job_ended', { call_id, job, exit_code, by });
      },
      onJobsChanged: () => {
        if (this.#shell === shell) this.#holdForJobs();
        this.#host.tell((listener) => listener.jobsChanged?.(this.#owner.folder.id));
      },
    });
    return shell;
  }

  #inBackground(work: Promise<unknown>): void {
    work.catch((error) => this.#host.tell((listener) => listener.changed?.(this.#owner.folder.id, toFailure(error))));
  }
}
