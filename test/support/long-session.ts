import { png } from './conversation.ts';
import { scratch } from './scratch.ts';

const stepsPerTurn = 100;

/** A BELAY_HOME with one finished session. Each turn has a screenshot and 505 events; step 7 of turn 2 failed. */
export function homeWithLongSession(turns: number) {
  const id = 'a'.repeat(32);
  const lines: string[] = [];
  const files: Record<string, string | Uint8Array> = {};
  const add = (kind: string, data: object) => {
    const seq = lines.length + 1;
    lines.push(`${JSON.stringify({ version: 1, session_id: id, seq, time: 1_790_000_000 + seq / 10, kind, data })}\n`);
  };
  const ask = () => {
    const request = { provider: 'deepseek', stage: 'arguments', model: 'deepseek-flash' };
    add('model_started', request);
    add('usage', { ...request, usage: null });
  };

  add('session', { workspace: scratch(), session_id: id });
  for (let turn = 1; turn <= turns; turn++) {
    const artifact = `artifacts/screenshot-${turn}`;
    files[`sessions/${id}/${artifact}`] = png;
    const attachments = [{ name: `screenshot-${turn}.png`, mime: 'image/png', bytes: png.length, artifact }];
    add('user', { text: `Request ${turn}`, attachments });
    add('run_started', { model: 'deepseek-flash', thinking: false });
    for (let step = 1; step <= stepsPerTurn; step++) {
      const call = { call_id: `call-${turn}-${step}`, tool: 'bash', target: `make part-${turn}-${step}` };
      const input = { command: call.target };
      const failed = turn === 2 && step === 7;
      const text = failed ? `${'compiling\n'.repeat(60)}EADDRINUSE: port taken` : 'built';
      ask();
      add('reply', { text: '', calls: [{ ...call, arguments: input }] });
      add('tool_started', { ...call, request: '', effect: 'command' });
      add('tool_finished', {
        ...call,
        status: failed ? 'error' : 'ok',
        exit_code: failed ? 2 : 0,
        text,
        arguments: input,
      });
    }
    ask();
    add('final', { status: 'completed', summary: `Answer ${turn}` });
  }
  return scratch({ ...files, [`sessions/${id}/events.jsonl`]: lines.join('') });
}
