import { call, calls, type GeneratorRequest, type Reply, textOf } from './stand-in/index.ts';

export const explorations = (...tasks: string[]) => calls(...tasks.map((task) => call('explore', { task })));

export const promptText = ({ prompt }: GeneratorRequest) => textOf(prompt.messages.flatMap(({ blocks }) => blocks));

/** A script for sessions that work at once. Each gets, in order, the replies under the first request that it shows. */
export function byTask(scripts: Record<string, (Reply | (() => Promise<Reply>))[]>) {
  return (request: GeneratorRequest) => {
    const task = Object.keys(scripts).find((text) => promptText(request).includes(text));
    const next = scripts[task ?? '']?.shift();
    return typeof next === 'function' ? next() : next;
  };
}
