import { expect, onTestFinished, test } from 'vitest';
import { type ProjectOptions, startProject } from '../support/belay.ts';
import { png } from '../support/conversation.ts';
import {
  blocksOf,
  call,
  calls,
  type GeneratorRequest,
  type StandInOptions,
  say,
  startStandIn,
  thinking,
} from '../support/stand-in/index.ts';
import { verify } from '../support/stand-in/signatures.ts';

// Whole sessions through the built command, in every format. formats-refusals.test.ts shows what would be refused.

const source = (name: string) =>
  Array.from({ length: 120 }, (_, line) => `export const ${name}_${line} = 'välue';\n`).join('');
const files = {
  ...Object.fromEntries(Array.from({ length: 70 }, (_, index) => [`f${index}.ts`, source(`f${index}`)])),
  'shot.png': png,
};
const read = (index: number) => call('read', { path: `f${index}.ts` });
const look = calls(call('read', { path: 'shot.png' }), read(69));
const thought = (index: number) => `Thought ${index}: ${'the next file may explain it. '.repeat(8)}`;

/** Reads, edits, commands that print nothing, and calls side by side. */
function step(index: number) {
  if (index % 20 === 3) return look;
  if (index % 10 === 5) return call('edit', { path: `f${index - 1}.ts`, old_str: '_7 =', new_str: '_seven =' });
  if (index % 10 === 7) return { ...call('bash', { command: `touch ran-${index}` }), text: 'I will run it.' };
  return index % 10 === 8 ? calls(read(index), call('glob', { pattern: `f${index}.*` })) : read(index);
}

/** A task that thinks at each step, and ends with an answer. */
const task = (from: number, to: number) => [
  ...Array.from({ length: to - from }, (_, offset) => thinking(thought(from + offset), step(from + offset))),
  thinking(`Thought at the end of ${to}.`, say(`Done with ${to}.`)),
];

async function session(options: ProjectOptions) {
  const project = await startProject({ files, ...options });
  onTestFinished(project.close);
  let begun = false;
  let server = project.standIn;
  /** One run of the command, which must complete with no refusal, retry or repair. Gives its requests. */
  async function ask(...args: string[]) {
    const before = server.requests.length;
    const { code, result, events } = await (begun ? project.resume(...args) : project.run('--mode', 'full', ...args));
    begun = true;
    const requests = server.requests.slice(before);
    expect(requests.flatMap(({ rejected }) => rejected ?? [])).toEqual([]);
    expect([code, result]).toMatchObject([0, { status: 'completed' }]);
    expect(events.filter(({ kind }) => ['retry', 'repair', 'router_fallback'].includes(kind))).toEqual([]);
    return requests;
  }
  /** Points the next runs at another provider. */
  async function moveTo(other: StandInOptions) {
    server = await startStandIn(other);
    onTestFinished(server.close);
    Object.assign(project.env, server.env);
    return server.env.LLM_MODEL;
  }
  return { ...project, ask, moveTo };
}

const targets = (requests: GeneratorRequest[]) => [
  ...new Set(requests.map(({ prompt }) => `${prompt.format} ${prompt.model}`)),
];
const sum = (requests: GeneratorRequest[], key: string) =>
  requests.reduce((total, { tokens }) => total + tokens[key], 0);

/** The reasoning that a request hands back, in the open or inside a signature. */
const reasoningIn = ({ prompt }: GeneratorRequest) =>
  prompt.messages
    .flatMap(({ blocks }) => blocks)
    .map((block) => verify(block.signature)?.text ?? (block.type === 'reasoning' ? block.text : ''))
    .join('\n');

test.for([
  ['messages', 'anthropic', 'claude-opus-5-5', 'openai', 'responses'],
  ['responses', 'openai', 'gpt-6.1-sol', 'gemini', 'gemini'],
  ['gemini', 'gemini', 'gemini-3.1-pro-preview', 'deepseek', 'chat'],
  ['chat', 'deepseek', 'deepseek-v4-flash', 'anthropic', 'messages'],
] as const)(
  '60 steps in the %s format, with thinking, images, a compaction and changes of model, are mostly read from the cache',
  async ([format, provider, otherModel, nextProvider, nextFormat], { annotate }) => {
    // Each compaction costs a whole prompt. This budget brings one or two, whatever the default is.
    const replies = [...task(0, 40), ...task(40, 60)];
    const { ask, moveTo, log, standIn, read } = await session({
      provider,
      replies,
      env: { DS_CONTEXT_BYTES: '200000' },
    });
    const first = await ask('Rename the seventh constants');
    const compactions = log('compaction').length;
    const second = await ask('--model', otherModel, 'Go on');
    const nextModel = await moveTo({ provider: nextProvider, replies: task(60, 65) });
    const third = await ask('--model', nextModel, 'Finish');

    expect([first, second, third].map(targets)).toEqual([
      [`${format} ${standIn.env.LLM_MODEL}`],
      [`${format} ${otherModel}`],
      [`${nextFormat} ${nextModel}`],
    ]);
    expect([first, second, third].map(({ length }) => length)).toEqual([41, 21, 6]);
    expect([read('f4.ts'), read('f54.ts'), read('ran-57')]).toEqual([
      expect.stringContaining('_seven ='),
      expect.stringContaining('_seven ='),
      '',
    ]);
    for (const requests of [first, second, third]) {
      expect(requests.every(({ prompt }) => prompt.thinking)).toBe(true);
      expect(blocksOf(requests[4].prompt.messages, 'image').at(-1)?.base64).toBe(png.toString('base64'));
    }

    // A step's reasoning is in the next request, unless a compaction came between them.
    const forgetful = first.slice(1).filter((request, index) => !reasoningIn(request).includes(thought(index)));
    expect(compactions).toBeGreaterThan(0);
    expect(forgetful.length).toBeLessThanOrEqual(compactions);
    expect([reasoningIn(second[0]).trim(), reasoningIn(third[0]).trim()]).toEqual(['', '']);
    expect(JSON.stringify(log('reply'))).toContain(thought(1));

    const all = [...first, ...second, ...third];
    const counted = all.map(({ tokens }) => [tokens.input, tokens.cached, tokens.written, tokens.output]);
    const logged = log('usage').map(({ data: { tokens } }) => [
      tokens.input,
      tokens.cached,
      tokens.cache_write ?? 0,
      tokens.output,
    ]);
    expect(logged).toEqual(counted);
    const share = sum(all, 'cached') / sum(all, 'input');
    await annotate(`${(share * 100).toFixed(1)}% cached, with ${log('compaction').length} compactions`);
    expect(share).toBeGreaterThan(0.85);
  },
);

test.each([
  ['azure', 'responses', /^\/openai\/v1\/responses/],
  ['bedrock', 'messages', /^\/model\/us\.anthropic\.claude-sonnet-5-5\//],
  ['vertex', 'gemini', /^\/v1\/publishers\/google\/models\//],
] as const)(
  '%s is spoken to in the %s format, with reasoning, an image and the cache',
  async (provider, format, path) => {
    const { ask } = await session({ provider, replies: task(0, 7) });
    const requests = await ask('Look');
    const last = requests.at(-1);
    expect(last).toMatchObject({ path: expect.stringMatching(path), prompt: { format } });
    expect(reasoningIn(last)).toContain(thought(0));
    expect(blocksOf(last.prompt.messages, 'image')).toHaveLength(1);
    expect(last.tokens.cached / last.tokens.input).toBeGreaterThan(0.8);
  },
);

test.each(['anthropic', 'openai', 'gemini', 'deepseek'] as const)('a routed run completes at %s', async (provider) => {
  const edit = call('edit', { path: 'f0.ts', old_str: '_7 =', new_str: '_seven =' });
  const { ask, read: text } = await session({
    provider,
    routes: ['read', 'edit', 'read', 'done', 'complete'],
    replies: [read(0), edit, read(1), say('Renamed.')].map((reply, index) => thinking(thought(index), reply)),
  });
  expect(await ask('Rename it')).toHaveLength(4);
  expect(text('f0.ts')).toContain('_seven =');
});

test("one session goes from provider to provider and back, and each takes the others' calls, ids and images", async () => {
  const tour = [
    'anthropic',
    'moonshot',
    'mistral',
    'gemini',
    'groq',
    'openai',
    'zai',
    'qwen',
    'xai',
    'anthropic',
  ] as const;
  const { ask, moveTo } = await session({ env: { DS_CONTEXT_BYTES: '400000' } });
  for (const [index, provider] of tour.entries()) {
    const replies = [index ? read(index) : look, read(index + 20), say(`Done at ${provider}.`)];
    await moveTo({ provider, replies: replies.map((reply) => thinking(thought(index), reply)) });
    const requests = await ask('Go on');
    const { messages } = requests.at(-1).prompt;
    expect(blocksOf(messages, 'result'), provider).toHaveLength(2 * index + 3);
  }
});
