import type { App } from './app.ts';
import { blocksOf, type GeneratorRequest, type Reply, textOf } from './stand-in/index.ts';

/** A model that the test plays step by step. `step` gives a reply, and resolves to the result of its last call. */
export function playedModel() {
  let asked = Promise.withResolvers<GeneratorRequest>();
  let answer = Promise.withResolvers<Reply>();
  return {
    replies(request: GeneratorRequest) {
      answer = Promise.withResolvers();
      asked.resolve(request);
      return answer.promise;
    },
    async step(reply: Reply) {
      await this.reply(reply);
      return this.result();
    },
    async reply(reply: Reply) {
      await asked.promise;
      asked = Promise.withResolvers();
      answer.resolve(reply);
    },
    async result() {
      return textOf(blocksOf((await asked.promise).prompt.messages, 'result').slice(-1));
    },
  };
}

/** The native views in the window. */
export function pageViews(app: App) {
  return app.electron.evaluate(({ BrowserWindow }) =>
    BrowserWindow.getAllWindows()[0].contentView.children.map((view) => ({
      isVisible: view.getVisible(),
      ...view.getBounds(),
    })),
  );
}
