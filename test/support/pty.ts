import { stripVTControlCharacters } from 'node:util';
import { spawn } from 'node-pty';
import { onTestFinished } from 'vitest';
import { cliPath, type Project } from './belay.ts';

type Place = Pick<Project, 'workspace' | 'env'>;

/** The built `belay` on a real terminal. */
export const onTerminal = (project: Place, ...args: string[]) => onTerminalUnder([], project, ...args);

/** The same through `wrapper`, such as a shell's pipeline. */
export function onTerminalUnder(wrapper: string[], project: Place, ...args: string[]) {
  const terminal = startTerminal(wrapper, project, ...args);
  onTestFinished(({ task }) => {
    if (task.result?.state === 'fail') console.log(terminal.text());
    terminal.kill();
  });
  return terminal;
}

/** The same outside a test, where the caller has to end it. */
export function startTerminal(wrapper: string[], { workspace, env }: Place, ...args: string[]) {
  const [program, ...rest] = [...wrapper, process.execPath, cliPath, ...args];
  const terminal = spawn(program, rest, { cwd: workspace, env, cols: 200, name: 'xterm' });
  let [raw, seen, hasEnded] = ['', 0, false];
  let onChange = () => {};
  terminal.onData((text) => {
    raw += text;
    onChange();
  });
  const ended = new Promise<number>((resolve) => {
    terminal.onExit(({ exitCode }) => {
      hasEnded = true;
      onChange();
      resolve(exitCode);
    });
  });
  const text = () => stripVTControlCharacters(raw).replaceAll('\r', '');

  /** Waits for each text in turn, after all that was waited for before. */
  async function shows(...texts: string[]) {
    for (const wanted of texts) {
      while (!text().includes(wanted, seen)) {
        if (hasEnded) throw new Error(`belay ended without showing "${wanted}".`);
        await new Promise<void>((resolve) => (onChange = resolve));
      }
      seen = text().indexOf(wanted, seen) + wanted.length;
    }
  }

  return {
    ended,
    shows,
    text,
    raw: () => raw,
    kill: (signal?: string) => void (hasEnded || terminal.kill(signal)),
    /** Presses keys, and waits for what they should bring. */
    type(keys: string, ...texts: string[]) {
      terminal.write(keys);
      return shows(...texts);
    },
  };
}
