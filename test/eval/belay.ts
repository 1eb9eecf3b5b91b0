import { cpSync } from 'node:fs';
import { join } from 'node:path';
import type { ErrorCode } from '#shared/errors.ts';
import type { LiveEvent } from '#shared/events/index.ts';
import { cliPath } from '../support/belay.ts';
import { writeFiles } from '../support/scratch.ts';
import type { Agent, Progress } from './agent.ts';

type Printed =
  LiveEvent | { kind: 'result'; session_id: string; data: { status: string; summary: string; error?: string } };

const serviceFailures: unknown[] = [
  'MissingKey',
  'BadKey',
  'NoCredit',
  'RateLimited',
  'Unavailable',
  'Rejected',
  'BadConfig',
] satisfies ErrorCode[];

/** The built `belay` command, with the models that the environment names. */
export function belay(mode: 'routed' | 'direct'): Agent {
  return {
    mode,
    open(home, limits) {
      const settings = {
        // Nobody is there to answer a pause of the router's.
        routerFallback: 'generator',
        // These hold even if the runner is killed. At twice its own limits, their warnings never reach the model.
        limits: { steps: Math.ceil(limits.steps * 2), minutes: limits.minutes * 2, costUsd: limits.usd * 2 },
      };
      writeFiles(home, { 'data/settings.json': JSON.stringify(settings) });
      const models = Object.entries(process.env).filter(([name]) => /^(LLM|DEEPSEEK|DS|TYPESAFE|JEV)_/i.test(name));
      let id = '';
      const command = (last: string) => [
        ...[cliPath, '--json', '--no-mcp', '--mode', 'full'],
        ...(mode === 'direct' ? ['--router', 'off'] : []),
        ...(id ? ['--session', id] : []),
        last,
      ];
      return {
        env: { ...Object.fromEntries(models), BELAY_HOME: join(home, 'data') },
        request: command,
        resume: () => command('--ack-interrupted'),
        read(line) {
          const event: Printed = JSON.parse(line);
          id = event.session_id;
          return progressOf(event);
        },
        keep(out) {
          if (id) cpSync(join(home, 'data/sessions', id), join(out, 'sessions', id), { recursive: true });
        },
      };
    },
  };
}

function progressOf(event: Printed): Progress {
  switch (event.kind) {
    case 'reply':
      return { step: true };
    case 'tool_started':
      return { toolCall: true };
    case 'router_fallback':
      return { fallback: event.data.action === 'generator' };
    case 'usage':
      return { usage: event.data };
    case 'result': {
      const { status, summary, error } = event.data;
      const completed = status === 'completed' || status === 'compacted';
      return { result: { completed, summary, serviceFailed: serviceFailures.includes(error) } };
    }
    default:
      return {};
  }
}
