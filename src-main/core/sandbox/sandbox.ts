import type { Server } from 'proxy-chain';
import type { Coverage } from '#shared/api/changes.ts';
import type { SandboxStatus } from '#shared/api/sandbox.ts';
import { messageOf, ToolError } from '#shared/errors.ts';
import { type Destination, hostName, parseFolderRule } from '#shared/grants.ts';
import { untilAborted } from '../platform/abort.ts';
import { distrustProgramsIn, type Environment } from '../platform/processes/environment.ts';
import { sha256 } from '../platform/text.ts';
import type { Policy } from '../policy/verdict.ts';
import type { Command } from '../shell/command.ts';
import type { Confinement } from '../shell/confinement.ts';
import type { Place } from '../shell/place.ts';
import { isInside, workspacePath } from '../workspace/paths.ts';
import { availability, homeIn, outsideEnvironment } from './availability.ts';
import { explainBlocks, explainCheckout, explainRestored, explainSetAside, explainUnseenJobs } from './blocked.ts';
import { type Asker, type ConnectionOptions, Connections } from './connections.ts';
import { keepHistory, recoverHistory } from './kept-history.ts';
import { type Layout, layOut } from './layout.ts';
import { linkedPaths, variablesFor } from './linked.ts';
import { type InOwnTmp, topsInTmp } from './own-tmp.ts';
import { Planted } from './planted.ts';
import { type Folders, type Prepared, prepareSurroundings } from './surroundings.ts';

export interface SandboxOptions extends Folders, Omit<ConnectionOptions, 'policy'> {
  isSwitchedOff(): boolean;
  /** Tells the user, who would otherwise wonder why commands ask. */
  warn(message: string): void;
  environment(): Promise<Environment>;
  /** What undo covers of the root just now. */
  coverage(): Promise<Coverage>;
}

/** A command that has been given a place, until its end has been reported. */
interface Placed extends Asker {
  layout: Layout;
  readOnly: boolean;
  rules: Pick<Policy, 'allow' | 'deny'>;
  planted: Planted | undefined;
  /** For a command to which `.git` is open: undoes what it did there and should not have, and says so. It runs once. */
  closeGit?(): Promise<string[]>;
  isRunning: boolean;
}

/** Each takes a mount, and bubblewrap gets slow with many. */
const maxProtectedPaths = 500;

/** One session's sandbox: where each of its commands runs, and where they may connect. */
export class Sandbox implements Confinement {
  readonly root: string;
  /** Also for whatever else connects on the session's behalf. */
  readonly connections: Connections;
  /** Each run sets it. It stays afterwards, for the jobs. */
  policy: () => Policy = () => {
    throw new Error('No run has begun.');
  };
  /** Why undo did not cover the root at the latest command. */
  uncovered: string | undefined;
  readonly #options: SandboxOptions;
  /** The latest comes last. */
  readonly #placed = new Map<string, Placed>();
  #hasWarned = false;
  #prepared: Promise<Prepared> | undefined;
  #proxy: Promise<Server> | undefined;
  /** What the rules were told, for the command that they then let run. */
  #judged: Coverage | undefined;

  constructor(options: SandboxOptions) {
    this.#options = options;
    this.root = options.root;
    for (const folder of [options.root, options.project]) distrustProgramsIn(folder);
    this.connections = new Connections({ ...options, policy: () => this.policy() });
  }

  /** With `quick`, it starts no self-test. */
  async status({ quick = false } = {}): Promise<SandboxStatus> {
    if (this.#options.isSwitchedOff()) return { state: 'off' };
    return availability(await this.#options.environment(), this.root, { quick });
  }

  async isOn(): Promise<boolean> {
    if (this.policy().mode === 'full') return false;
    const status = await this.status();
    if (status.state === 'unavailable' && !this.#hasWarned) {
      this.#hasWarned = true;
      this.#options.warn(`${status.reason} So commands ask first. ${status.remedy}`);
    }
    return status.state === 'on';
  }

  /** What the approval rules need to know of it. */
  async forPolicy(): Promise<Policy['sandbox']> {
    if (!(await this.isOn())) return undefined;
    this.#judged = await this.#coverage();
    this.uncovered = this.#judged.isCovered ? undefined : this.#judged.why;
    return { uncovered: this.uncovered };
  }

  overreaches({ callId }: Command): boolean {
    const { mode, allow, deny } = this.policy();
    const rules = this.#placed.get(callId)?.rules;
    if (!rules || mode === 'full') return false;
    const lacks = (some: string[], others: string[]): boolean =>
      others.some((rule) => parseFolderRule(rule) && !some.includes(rule));
    return lacks(allow, rules.allow) || lacks(rules.deny, deny);
  }

  /** Repairs what a hook destroyed while an earlier Belay was killed. Call it before the first command. */
  async recover(): Promise<void> {
    const { session, environment, warn } = this.#options;
    const outside = async (): Promise<Environment> => outsideEnvironment(await environment(), this.root);
    const restored = await recoverHistory(session, outside).catch((error) => {
      warn(`The repository could not be checked after Belay was interrupted: ${messageOf(error)}`);
      return [];
    });
    if (restored.length > 0)
      warn(
        `The repository was damaged when Belay was interrupted, perhaps by a git hook. Belay has put back ${restored.join(', ')}.`,
      );
  }

  /** The ports at which the session's own servers listen. Each is at the same port of the user's `localhost`. */
  async ports(): Promise<number[]> {
    return (await this.#prepared)?.system.ports() ?? [];
  }

  /** Whether a connection needs no question: a rule allows it, or it goes to one of the session's own servers. */
  async isOpenTo(destination: Destination): Promise<boolean> {
    if (this.connections.isGranted(destination)) return true;
    if (hostName(destination.host) !== 'localhost' || this.connections.denyingRule(destination)) return false;
    return (await this.ports()).includes(destination.port);
  }

  /** Where commands find `path`, if that is in their own `/tmp`. */
  async inOwnTmp(path: string): Promise<InOwnTmp | undefined> {
    const [, rest] = /^(?:\/var)?\/tmp($|\/.*)/s.exec(path) ?? [];
    if (rest === undefined || !(await this.isOn())) return undefined;
    const around = await this.#prepare();
    const root = around.system.temporary.source;
    const { allow, deny } = this.policy();
    const { mounts } = await layOut(around, {
      readOnly: true,
      gitWrites: [],
      folder: this.root,
      leftOut: [],
      linked: [],
      allow,
      deny,
    });
    const isMachines = [...topsInTmp(mounts), ...mounts.map((mount) => mount.path)].some(
      (shown) => shown !== '/tmp' && isInside(shown, path),
    );
    return root && !isMachines ? { root, path: root + rest } : undefined;
  }

  async placeFor({ callId, text, folder }: Asker & { folder: string }): Promise<Place | undefined> {
    const judged = this.#judged;
    this.#judged = undefined;
    if (!(await this.isOn())) return undefined;
    const around = await this.#prepare();
    const coverage = judged ?? (await this.#coverage());
    const { mode, allow, deny } = this.policy();
    const readOnly = mode === 'read-only';
    const gitWrites =
      !readOnly && text.includes('git')
        ? await (await import('../policy/commands/git-writes.ts')).gitWritesIn(text)
        : [];
    const leftOut = coverage.isCovered ? coverage.leftOut : [];
    const linked = readOnly ? [] : await linkedPaths(this.root, coverage, text);
    const layout = await layOut(around, { readOnly, gitWrites, folder, leftOut, linked, allow, deny });
    const inTheWay =
      gitWrites.length > 0 ? await (await import('./checkouts.ts')).protectedFilesOf(text, around, layout) : [];
    if (inTheWay.length > 0)
      throw new ToolError(explainCheckout(inTheWay.map((path) => workspacePath(this.root, path))));
    // A server that was stopped in one place may still hold its port in another.
    if (this.#running.length > 0) await this.ports();
    const planted = readOnly ? undefined : new Planted(around, layout, leftOut);
    const placed: Placed = { callId, text, layout, readOnly, rules: { allow, deny }, planted, isRunning: true };
    if (planted && gitWrites.length > 0) {
      const kept = { session: this.#options.session, callId, environment: around.environment };
      const restore = await keepHistory(layout.hooked, gitWrites, kept);
      const closeGit = async (): Promise<string[]> => [
        // First, so that git reads no setting that the command has planted.
        ...(await this.#setAside(planted, true)),
        ...explainRestored(await restore()),
      ];
      let closed: Promise<string[]> | undefined;
      placed.closeGit = () => (closed ??= closeGit());
    }
    this.#placed.set(callId, placed);
    this.connections.begin(callId);
    return {
      key: sha256(layout.key + around.system.revision()),
      variables: { ...around.variables, ...(readOnly && around.readOnlyVariables), ...variablesFor(linked, around) },
      wrap: () => around.system.wrap(layout.mounts),
    };
  }

  async whileAsking(command: Command, signal: AbortSignal): Promise<boolean> {
    const answers = this.connections.awaitedBy(command.callId);
    // One that failed may have given up waiting, and the model can do nothing useful without the answer.
    if (answers.length === 0 || signal.aborted || command.stopped || command.ending?.exitCode === 0) return false;
    await untilAborted(Promise.allSettled(answers), signal);
    if (command.ending) this.connections.keepForNext(command.callId);
    return true;
  }

  async explain(command: Command, output: string, cwd: string): Promise<string[]> {
    const placed = this.#placed.get(command.callId);
    if (!placed) return [];
    const { home, withheld } = await this.#prepare();
    const { text, layout, readOnly, planted } = placed;
    // So that a server can be opened by the time that it is reported.
    if (command.running) await this.ports();
    else {
      this.#placed.delete(command.callId);
      await this.connections.forget(command.callId);
    }
    const hasEnded = command.ending !== undefined || command.background;
    const undone =
      placed.closeGit && !command.running
        ? await placed.closeGit()
        : planted
          ? await this.#setAside(planted, hasEnded)
          : [];
    // What appears later, while a job goes on, is more likely the user's own work.
    if (hasEnded) placed.planted = undefined;
    // A file that was printed may hold any message.
    const isSource = command.output.isSource && command.ending?.exitCode === 0 && !command.hiddenFailure;
    const attempt = {
      command: text,
      output: isSource ? '' : output,
      cwd,
      home,
      mounts: layout.mounts,
      linked: layout.linked,
      readOnly,
      withheld,
    };
    return [
      ...this.connections.takeRemarks(),
      ...explainBlocks(attempt),
      ...(this.#running.some((other) => other.layout.key !== layout.key) ? explainUnseenJobs(text) : []),
      ...undone,
    ];
  }

  finished(callId: string, isAwaited: boolean): void {
    const placed = this.#placed.get(callId);
    if (placed) placed.isRunning = false;
    if (isAwaited) return;
    void this.connections.forget(callId);
    void this.#closeGitUnseen(placed);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#placed.keys()].map((callId) => this.connections.forget(callId)));
    await Promise.all([...this.#placed.values()].map((placed) => this.#closeGitUnseen(placed)));
    await (await this.#proxy)?.close(true);
    this.#proxy = this.#prepared = undefined;
  }

  get #running(): Placed[] {
    return [...this.#placed.values()].filter(({ isRunning }) => isRunning);
  }

  #prepare(): Promise<Prepared> {
    const permit = (destination: Destination): Promise<boolean> => this.#permit(destination);
    const proxyPort = async (): Promise<number> => {
      this.#proxy ??= import('./proxy.ts').then(({ startProxy }) => startProxy(permit));
      return (await this.#proxy).port;
    };
    const gateway = {
      permit,
      proxyPort,
      isGranted: (destination: Destination) => this.connections.isGranted(destination),
    };
    this.#prepared ??= this.#options.environment().then((environment) => {
      const outside = outsideEnvironment(environment, this.root);
      return prepareSurroundings(this.#options, homeIn(environment), outside, gateway);
    });
    this.#prepared.catch(() => (this.#prepared = undefined));
    return this.#prepared;
  }

  async #permit(destination: Destination): Promise<boolean> {
    if (await this.isOpenTo(destination)) return true;
    // Which process connects is not known, so it is put down to the latest command that is still running.
    const asker = this.#running.at(-1);
    return asker !== undefined && this.connections.permit(destination, asker);
  }

  async #coverage(): Promise<Coverage> {
    const coverage = await this.#options.coverage();
    const beyondUndo = coverage.isCovered ? coverage.leftOut.filter(({ reason }) => !/rebuilt|cache/.test(reason)) : [];
    if (beyondUndo.length <= maxProtectedPaths) return coverage;
    return { isCovered: false, why: `This folder has more than ${maxProtectedPaths} paths that undo cannot restore.` };
  }

  /** For a command whose end no call reports. */
  async #closeGitUnseen(placed: Placed | undefined): Promise<void> {
    await placed?.closeGit?.().catch((error) => {
      this.#options.warn(`The repository could not be checked after \`git\` had ended: ${messageOf(error)}`);
    });
  }

  /** Returns what to tell the model. */
  async #setAside(planted: Planted, hasEnded: boolean): Promise<string[]> {
    const paths = [...(hasEnded ? planted.restoreConfigs() : []), ...planted.setAsideFiles()];
    // A repository may be half made while its command runs.
    if (hasEnded) {
      const coverage = await this.#options.coverage();
      paths.push(...(await planted.disarmRepositories(coverage.isCovered ? coverage.leftOut : [])));
    }
    return explainSetAside(paths.map((path) => workspacePath(this.root, path)));
  }
}
