import type { Connection } from '#core/api/index.ts';
import type { Outcome } from '#shared/api/sessions.ts';
import { describeEvidence } from '#shared/wording/review.ts';
import type { Keyboard } from '../keyboard/keyboard.ts';

/** Shows the evidence about interrupted calls. Returns whether the user acknowledged them. */
export function askReview(
  api: Connection,
  id: string,
  { reviews, cause }: Outcome & { kind: 'review' },
  keyboard: Keyboard,
): Promise<boolean> {
  const { output } = keyboard;
  return keyboard.dialog(async () => {
    output.note(`\n${describeEvidence({ reviews, cause })}`, 'diff');
    output.note(
      '\nNothing is run again by itself. Acknowledging tells the model that the outcome is unknown.',
      'yellow',
    );
    const survivors = reviews.filter(({ command }) => command?.survivors.length);
    for (;;) {
      const stop = survivors.length > 0 ? 's (stop what still runs), ' : '';
      const line = await keyboard.ask(
        `Acknowledge and go on? y [what you know], ${stop}n: `,
        (typed) => typed || undefined,
      );
      if (line === undefined || /^no?$/i.test(line)) return false;
      // As in "y", or "yes, the mail went out".
      const agreed = /^y(?:es)?(?:[\s,:]+(.*))?$/is.exec(line);
      if (agreed) {
        await api.call('session.acknowledge', { id, note: agreed[1] ?? '' });
        return true;
      }
      if (!stop || !/^s(top)?$/i.test(line)) continue;
      for (const { call } of survivors.splice(0))
        await api.call('session.stopSurvivors', { id, callId: call.data.call_id });
      output.note('Stopped.');
    }
  });
}
