import { onTestFinished } from 'vitest';
import { Belay } from '#core/belay.ts';
import { send, startSession } from '#core/service/work.ts';
import { type ProjectOptions, startProject } from './belay.ts';

/** `startProject` for one test, with a core in this process as well as the command. */
export async function project(options?: ProjectOptions) {
  const started = await startProject(options);
  const belay = new Belay({ home: started.home, env: started.env });
  onTestFinished(async () => {
    await belay.close();
    await started.close();
  });
  let id = '';
  return {
    ...started,
    belay,
    get id() {
      return id;
    },
    /** Sends a message through the core, and returns once its run has begun. */
    async begin(text: string, { mode = 'full', attachments = [], steering = false } = {}) {
      if (id) await send(belay, id, { text, attachments }, steering);
      else id = await startSession(belay, started.workspace, { text, attachments }, { mode });
    },
    /** Waits for the run, and returns the event that ended it. */
    async ending() {
      await belay.runEnded(id);
      return belay.state(id).ending?.data;
    },
    async ask(text: string, options = {}) {
      await this.begin(text, options);
      return this.ending();
    },
  };
}
