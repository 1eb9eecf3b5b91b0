import { expect, inject, test } from 'vitest';
import { project } from '../support/project.ts';
import { call, fail, say } from '../support/stand-in/index.ts';
import { startServer, WINDOW_TOKENS } from './server.ts';

const MAX_READS = 80;

// Digits take about a token each, so the server's window fills before Belay's budget of bytes does.
const digits = (file: number) =>
  Array.from({ length: 80 }, (_, line) =>
    String(file * 80 + line)
      .repeat(40)
      .slice(0, 40),
  ).join('\n');

test.each(['direct', 'routed'])(
  '%s: prompts hit the cache until the window overflows, and then Belay compacts',
  async (mode) => {
    using server = await startServer(inject('launch'));
    const verdicts: { overflow: boolean; input: number; cached: number }[] = [];
    let reads = 0;
    const finished = () => reads === MAX_READS || verdicts.slice(0, -2).some(({ overflow }) => overflow);
    const route = ({ labels }: { labels: string[] }) =>
      labels.includes('complete') ? 'complete' : finished() ? 'done' : 'read';

    const session = await project({
      provider: 'llamacpp',
      files: Object.fromEntries(Array.from({ length: MAX_READS }, (_, file) => [`${file}.txt`, digits(file)])),
      routes: mode === 'routed' ? route : undefined,
      async replies(request) {
        const last = finished();
        const { ok, status, body } = await server.submit(request);
        const { usage } = body;
        verdicts.push({
          overflow: body.error?.type === 'exceed_context_size_error',
          input: usage?.prompt_tokens,
          cached: usage?.prompt_tokens_details.cached_tokens,
        });
        if (!ok) return fail(status, body);
        return { ...(last ? say('Done.') : call('read', { path: `${reads++}.txt` })), usage };
      },
    });
    const { result, events } = await session.run('--no-mcp', 'Read the numbered files in order.');
    expect(result).toMatchObject({ status: 'completed' });
    expect(
      verdicts.filter(({ overflow, input }) => !overflow && !input),
      'refusals',
    ).toEqual([]);

    const full = verdicts.findIndex(({ overflow }) => overflow);
    expect(full, 'the prompt that overflowed').toBeGreaterThan(2);
    for (let index = 1; index < full; index++) {
      // The few tokens that open the reply are rendered anew.
      expect(verdicts[index].cached, `cached in prompt ${index}`).toBeGreaterThanOrEqual(
        verdicts[index - 1].input - 16,
      );
    }

    const steps = events.filter(
      ({ kind, data }) =>
        (kind === 'model_started' && data.provider === 'llamacpp') ||
        (kind === 'compaction' && data.audience === 'model'),
    );
    expect(steps[full + 1].kind).toBe('compaction');
    expect(verdicts[full + 1].input).toBeLessThan(WINDOW_TOKENS);
  },
);
