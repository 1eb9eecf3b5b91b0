import type { Connection } from '#core/api/index.ts';
import type { Outcome } from '#shared/api/sessions.ts';
import { isQuestion } from '#shared/session/wait.ts';
import { askOnTerminal } from './ask.ts';
import { Keyboard } from './keyboard/keyboard.ts';
import { askLiveQuestions } from './live-questions.ts';
import type { Output } from './output.ts';

/** Follows a session until it needs something that no question can give. `resume` is as for `session.untilNeeded`. */
export type Attend = (id: string, resume: boolean) => Promise<Outcome>;

/** For one command on a terminal. The keyboard is taken only for a question, so the command can run in the background. */
export function attending(api: Connection, output: Output): Attend {
  const keyboard = new Keyboard(output);
  const stopAsking = askLiveQuestions(api, keyboard);
  return async (id, resume) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => keyboard.end());
    try {
      for (let goOn = resume; ; goOn = false) {
        const outcome = await api.call('session.untilNeeded', { id, resume: goOn });
        if (outcome.kind !== 'wait' || !isQuestion(outcome.wait) || keyboard.hasEnded) return outcome;
        if (outcome.wait.kind === 'pause') output.note(`\n${outcome.wait.text}\n`);
        if (!(await askOnTerminal(api, id, outcome.wait, keyboard))) return outcome;
      }
    } finally {
      stopAsking();
      const typed = keyboard.takeTyped();
      if (typed.length > 0)
        output.note(`You typed this while no question was open, so it was not sent:\n${typed.join('\n')}`);
    }
  };
}
