import { existsSync, type FSWatcher, mkdtempSync, realpathSync, watch, writeFileSync } from 'node:fs';
import { basename, join, sep } from 'node:path';
import { makePrivateFolder } from '#core/platform/disk.ts';
import { isInside } from '#core/workspace/paths.ts';
import type { Handlers } from '#shared/api/method.ts';
import type { sampleMethods } from '#shared/api/sample.ts';
import type { SessionSummary } from '#shared/api/sessions.ts';
import { publishLog, sampleRequest } from './script.ts';

const projectFiles = import.meta.glob<string>('../../../resources/sample/**', {
  query: '?raw',
  import: 'default',
  eager: true,
});
/** Long enough to see the command running. */
const crashAfterMs = 1500;

/** The sample: a scratch project, a scripted model, and one real crash of the core in the middle of a command. */
export class Sample {
  readonly #root: string;
  readonly #working = new Set<string>();
  #modelUrl: Promise<string> | undefined;
  #watcher: FSWatcher | undefined;
  #mayCrash = true;

  constructor(home: string) {
    this.#root = join(realpathSync.native(home), 'samples');
  }

  readonly handlers: Handlers<typeof sampleMethods> = {
    'sample.root': () => this.#root + sep,
    'sample.create': () => {
      makePrivateFolder(this.#root);
      const workspace = join(mkdtempSync(join(this.#root, 'copy-')), 'pack-list');
      makePrivateFolder(workspace);
      const otherSystem = process.platform === 'win32' ? '/posix/' : '/windows/';
      for (const [path, text] of Object.entries(projectFiles)) {
        if (!path.includes(otherSystem)) writeFileSync(join(workspace, basename(path)), text);
      }
      return { workspace, request: sampleRequest };
    },
  };

  /** The scripted model for a sample's workspace, and undefined for any other. */
  async modelsFor(workspace: string): Promise<NodeJS.ProcessEnv | undefined> {
    if (!isInside(this.#root, workspace)) return undefined;
    this.#crashWhilePublishing(workspace);
    this.#modelUrl ??= import('./server.ts').then(({ startScriptedModel }) => startScriptedModel());
    return { LLM_BASE_URL: await this.#modelUrl, LLM_MODEL: 'scripted-sample' };
  }

  noteSession({ workspace, status }: SessionSummary): void {
    if (status !== 'working') this.#working.delete(workspace);
    else if (isInside(this.#root, workspace)) this.#working.add(workspace);
    else this.spareTheCore();
  }

  /** The core holds real work, which a staged crash must not end. */
  spareTheCore(): void {
    this.#mayCrash = false;
  }

  #crashWhilePublishing(workspace: string): void {
    const log = join(workspace, publishLog);
    if (existsSync(log)) return;
    this.#watcher?.close();
    const watcher = watch(workspace, () => {
      if (!existsSync(log)) return;
      watcher.close();
      setTimeout(
        () => this.#mayCrash && this.#working.has(workspace) && process.kill(process.pid, 'SIGKILL'),
        crashAfterMs,
      );
    });
    this.#watcher = watcher.on('error', () => watcher.close());
  }
}
