import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import type { GeneratorConfig } from '#core/models/config/config.ts';
import { spendOf } from '#core/models/cost/spend.ts';
import { writeFiles } from '../support/scratch.ts';
import type { Agent, Progress } from './agent.ts';

interface Message {
  role: string;
  content: { type: string; text?: string }[];
  usage: Record<'input' | 'output' | 'cacheRead' | 'cacheWrite', number>;
  stopReason: string;
  errorMessage?: string;
}

const apiNames = {
  chat: 'openai-completions',
  responses: 'openai-responses',
  messages: 'anthropic-messages',
  gemini: 'google-generative-ai',
};

/** pi, as npm installed it in `folder`, with the model, format, window and effort that Belay uses. */
export function pi(folder: string, generator: GeneratorConfig): Agent {
  const program = join(folder, 'node_modules/.bin/pi');
  if (!existsSync(program)) throw new Error(`pi is not installed in ${folder}. See docs/evaluation.md.`);
  const { model, apiKey = 'none', timeoutMs, windowTokens, wire } = generator;
  const thinking = wire.thinking ? (wire.effort ?? 'medium') : 'off';
  // The way to ask Claude to think differs by model, and only pi's own entry for Anthropic knows which.
  const isBuiltIn = generator.provider === 'anthropic' && wire.api === 'messages';
  const name = isBuiltIn ? 'anthropic' : 'eval';
  const described = {
    id: model,
    contextWindow: windowTokens,
    maxTokens: wire.max_output_tokens,
    reasoning: wire.thinking,
  };
  const provider = {
    api: apiNames[wire.api ?? 'chat'],
    // Anthropic's SDK adds the /v1 itself.
    baseUrl: wire.api === 'messages' ? generator.baseUrl.replace(/\/v1\/?$/, '') : generator.baseUrl,
    apiKey: '$LLM_API_KEY',
    models: isBuiltIn ? undefined : [described],
  };
  return {
    mode: 'pi',
    open(home) {
      writeFiles(home, {
        '.pi/agent/models.json': JSON.stringify({ providers: { [name]: provider } }),
        '.pi/agent/settings.json': JSON.stringify({ httpIdleTimeoutMs: timeoutMs }),
      });
      const sessions = join(home, 'sessions');
      const flags = [
        '--mode',
        'json',
        '--provider',
        name,
        '--model',
        model,
        '--thinking',
        thinking,
        '--session-dir',
        sessions,
      ];
      const command = (text: string) => [program, ...flags, '--continue', '--print', text];
      return {
        env: { LLM_API_KEY: apiKey, PI_OFFLINE: '1', PI_SKIP_VERSION_CHECK: '1', PI_TELEMETRY: '0' },
        // pi cannot be told to compact from its command line.
        request: (text) => (text === '--compact' ? null : command(text)),
        resume: () => command('Continue.'),
        read(line) {
          const { type, message }: { type: string; message: Message } = JSON.parse(line);
          if (type === 'message_end' && message.role === 'assistant') return progressOf(message, generator);
          return { toolCall: type === 'tool_execution_start' };
        },
        keep(out) {
          if (existsSync(sessions)) cpSync(sessions, join(out, 'pi'), { recursive: true });
        },
      };
    },
  };
}

async function progressOf(reply: Message, generator: GeneratorConfig): Promise<Progress> {
  const { content, stopReason, errorMessage } = reply;
  if (stopReason === 'error') return { result: { completed: false, summary: `${errorMessage}`, serviceFailed: true } };

  // pi counts cached tokens apart from the input. Belay's prices are applied, so that the two costs compare.
  const { input, output, cacheRead, cacheWrite } = reply.usage;
  const spend = await spendOf(generator, null, {
    prompt_tokens: input + cacheRead + cacheWrite,
    prompt_tokens_details: { cached_tokens: cacheRead },
    completion_tokens: output,
  });
  const usage = { provider: generator.provider, stage: 'pi', ...spend };
  if (content.some(({ type }) => type === 'toolCall')) return { usage, step: true };

  const completed = stopReason === 'stop';
  const summary = completed ? content.map(({ text }) => text ?? '').join('') : `The reply ended with "${stopReason}".`;
  return { usage, result: { completed, summary, serviceFailed: false } };
}
