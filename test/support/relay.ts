import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, watch, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseJsonc } from '#core/platform/jsonc.ts';
import { messageOf } from '#shared/errors.ts';
import {
  type GeneratorRequest,
  type Provider,
  type Received,
  type Reply,
  type Route,
  type RouterRequest,
  startStandIn,
} from './stand-in/index.ts';
import type { Block } from './stand-in/prompt.ts';

const HELP = `Each request is written to NNNN.request.txt (to read) and NNNN.request.json (as sent); latest.txt is the newest.
Answer by writing NNNN.reply.txt. For the generator, write any text, then any calls, each starting a line:

  I will look first.
  >>> read {"path": "src/parse.ts"}
  >>> grep {"pattern": "parseDate"}

For the router, write a label, or probabilities such as {"read": 0.6, "grep": 0.4}.
A reply is taken as soon as it has any text, so write a long one under another name and rename it.
A reply that cannot be read is explained in NNNN.error.txt. Write it again.`;

function renderBlock(block: Block): string {
  if (block.type === 'image') return '[image]';
  if (block.type === 'call') return `>>> ${block.name} ${block.arguments}`;
  if (block.type === 'result') return ['[result]', ...block.blocks.map(renderBlock)].join('\n');
  return block.type === 'reasoning' ? `[reasoning] ${block.text}` : block.text;
}

function renderPrompt({ prompt }: GeneratorRequest) {
  const tools = prompt.tools.map((tool) => `${tool.name}: ${tool.description}\n${JSON.stringify(tool.parameters)}`);
  const messages = prompt.messages.map(({ role, blocks }) =>
    [`===== ${role} =====`, ...blocks.map(renderBlock)].filter(Boolean).join('\n'),
  );
  const choice = `===== you are the generator; tool_choice: ${JSON.stringify(prompt.toolChoice)} =====`;
  return ['===== tools =====', ...tools, ...messages, choice].join('\n\n');
}

function renderRoute({ body }: RouterRequest) {
  const [{ instructions, criteria }] = Object.values<Received['body']>(body.questions);
  const labels = Object.entries(criteria).map(([label, description]) => `${label}: ${description}`);
  const state = JSON.stringify(body.state, null, 2);
  return ['===== state =====', state, '===== you are the router =====', instructions, ...labels].join('\n');
}

function parseReply(written: string): Reply {
  const [text, ...calls] = written.split(/^>>> (?=[\w-]+\s*(?:\{|$))/m);
  return {
    text: text.trim(),
    calls: calls.map((call) => {
      const [name] = call.split(/[\s{]/, 1);
      return { name, arguments: parseJsonc(call.slice(name.length), `The call to ${name}`) ?? {} };
    }),
  };
}

function parseRoute(written: string, { labels }: RouterRequest): Route {
  const route = written.startsWith('{')
    ? (parseJsonc(written, 'The reply') as Record<string, number>)
    : { [written]: 1 };
  if (Object.keys(route).every((label) => labels.includes(label))) return route;
  throw new Error(`The labels are: ${labels.join(', ')}`);
}

/** A stand-in whose script is written by hand, one file at a time. */
export function startRelay(dir: string, provider?: Provider) {
  mkdirSync(dir, { recursive: true });
  let number = Math.max(0, ...readdirSync(dir).map((name) => Number.parseInt(name, 10) || 0));

  function publish(name: string, text: string) {
    writeFileSync(join(dir, '.partial'), `${text}\n`);
    renameSync(join(dir, '.partial'), join(dir, name));
  }

  function relay<Answer>({ raw }: Received, rendered: string, parse: (written: string) => Answer) {
    const stem = String(++number).padStart(4, '0');
    const replyFile = join(dir, `${stem}.reply.txt`);
    const answer = new Promise<Answer>((done) => {
      const watcher = watch(dir, { persistent: false }, (_, name) => {
        const written = name === `${stem}.reply.txt` && existsSync(replyFile) && readFileSync(replyFile, 'utf8').trim();
        if (!written) return;
        try {
          done(parse(written));
          watcher.close();
        } catch (error) {
          publish(`${stem}.error.txt`, messageOf(error));
        }
      });
    });
    const text = `${rendered}\nReply in ${replyFile}`;
    publish(`${stem}.request.json`, raw);
    publish('latest.txt', text);
    publish(`${stem}.request.txt`, text);
    return answer;
  }

  return startStandIn({
    provider,
    processingEveryMs: 2000,
    replies: (request) => relay(request, renderPrompt(request), parseReply),
    routes: (request) => relay(request, renderRoute(request), (written) => parseRoute(written, request)),
  });
}

if (import.meta.main) {
  const [dir, provider] = process.argv.slice(2);
  if (dir) {
    const { env, routedEnv } = await startRelay(resolve(process.env.INIT_CWD ?? '.', dir), provider as Provider);
    const line = (values: object) =>
      Object.entries(values)
        .map((pair) => pair.join('='))
        .join(' ');
    console.log(`Direct mode:\nexport ${line(env)}\n\nRouted mode:\nexport ${line(routedEnv)}\n\n${HELP}`);
  } else {
    console.error(`Usage: npm run relay -- DIR [PROVIDER]\n\n${HELP}`);
    process.exitCode = 2;
  }
}
