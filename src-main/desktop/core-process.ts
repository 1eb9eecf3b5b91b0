import { EventEmitter, once } from 'node:events';
import { MessageChannelMain, session, type UtilityProcess, utilityProcess, type WebContents } from 'electron';
import type { FromCore, ToCore } from '#shared/api/supervision.ts';

const quitGraceMs = 5000;
/** A core that dies this often in a row, this soon after its start, would only die again. */
const crashLoop = { deaths: 5, withinMs: 3000 };

/** Owns the core's process: its start, its replacement when it dies, and its end. */
export class CoreProcess extends EventEmitter<{ started: []; stopped: [restarting: boolean]; message: [FromCore] }> {
  readonly #entry: string;
  #child: UtilityProcess | undefined;
  #earlyDeaths = 0;
  #quitting = false;

  constructor(entry: string) {
    super();
    this.#entry = entry;
  }

  get isRunning(): boolean {
    return this.#child !== undefined;
  }

  start(): void {
    if (this.#child || this.#quitting) return;
    const startedAt = performance.now();
    const child = utilityProcess.fork(this.#entry, [], { serviceName: 'Belay Core' });
    this.#child = child;
    child.on('message', async (message: FromCore) => {
      if (message.kind !== 'proxy') return void this.emit('message', message);
      // A browser, too, connects directly when the system's proxy script fails.
      const rule = await session.defaultSession.resolveProxy(message.url).catch(() => 'DIRECT');
      child.postMessage({ kind: 'reply', id: message.id, reply: { ok: true, value: rule } } satisfies ToCore);
    });
    child.once('exit', () => {
      this.#child = undefined;
      if (this.#quitting) return;
      this.#earlyDeaths = performance.now() - startedAt < crashLoop.withinMs ? this.#earlyDeaths + 1 : 0;
      const restarting = this.#earlyDeaths < crashLoop.deaths;
      this.emit('stopped', restarting);
      if (restarting) this.start();
    });
    this.emit('started');
  }

  send(message: ToCore): void {
    this.#child?.postMessage(message);
  }

  /** Gives the page and the core one port each. What they say to each other does not pass through here. */
  connect(page: WebContents): void {
    const { port1, port2 } = new MessageChannelMain();
    this.#child?.postMessage({ kind: 'window' } satisfies ToCore, [port1]);
    page.postMessage('port', null, [port2]);
  }

  /** Starts the sample's core, and gives the two cores one port each. It ends when that channel does. */
  startSample(entry: string): void {
    const { port1, port2 } = new MessageChannelMain();
    utilityProcess.fork(entry, [], { serviceName: 'Belay Sample' }).postMessage(null, [port1]);
    this.#child?.postMessage({ kind: 'sample' } satisfies ToCore, [port2]);
  }

  async quit(): Promise<void> {
    this.#quitting = true;
    const child = this.#child;
    if (!child) return;
    this.send({ kind: 'quit' });
    const overdue = setTimeout(() => child.pid && process.kill(child.pid, 'SIGKILL'), quitGraceMs);
    await once(child, 'exit');
    clearTimeout(overdue);
  }
}
