import { onTestFinished } from 'vitest';
import { send, startSession } from '#core/api/session/work.ts';
import { Belay } from '#core/runtime/belay.ts';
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
  /** Sends a message through the core, and returns once its run has begun. */
  async function begin(text: string, { mode = 'full', attachments = [], steering = false } = {}) {
    if (id) await send(belay, id, { text, attachments }, steering ? 'steer' : 'queue');
    else id = await startSession(belay, { workspace: started.workspace, text, attachments, mode });
  }
  /** Waits for the run, and returns what ended it. */
  async function ending() {
    await belay.session(id).ended();
    return belay.state(id).ending?.data;
  }
  return {
    ...started,
    belay,
    get id() {
      return id;
    },
    begin,
    ending,
    ask: (text: string, options = {}) => begin(text, options).then(ending),
  };
}
