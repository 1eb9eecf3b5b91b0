import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { cliPath } from '../support/belay.ts';
import { scratch } from '../support/scratch.ts';
import { GENERATOR_KEY, ROUTER_KEY } from '../support/stand-in/index.ts';
import type { Step } from './workload.ts';

export interface Call {
  name: string;
  arguments: object;
}

export interface Agent {
  name: string;
  /** The same agent, set to compact at this budget. */
  withBudget?(budgetBytes: number): Agent;
  /** Kept from run to run, as a user's is, so that no run pays for first-time set-up. */
  home: string;
  /** Aims the agent at the server, with approvals off. */
  launch(url: string, request: string, resume: boolean): { command: string[]; env: Record<string, string> };
  call(step: Step): Call;
}

const windowTokens = 128_000;
/** Where Belay's budget starts in that window. */
export const defaultBudgetBytes = windowTokens * 4 * 0.7;
const call = (name: string, input: object): Call => ({ name, arguments: input });

export function configure(home: string, path: string, content: string | object) {
  mkdirSync(dirname(join(home, path)), { recursive: true });
  writeFileSync(join(home, path), typeof content === 'string' ? content : JSON.stringify(content));
}

export function latestSession(home: string) {
  const writtenAt = (id: string) => statSync(join(home, 'sessions', id, 'events.jsonl')).mtimeMs;
  return readdirSync(join(home, 'sessions')).reduce((a, b) => (writtenAt(a) > writtenAt(b) ? a : b));
}

interface BelayOptions {
  routed?: boolean;
  flags?: string[];
  home?: string;
  budgetBytes?: number;
  /** The price of a cached byte. Without it, Belay goes by the catalog's price for the model, which is 0.02. */
  cacheRate?: number;
}

export function belay(options: BelayOptions = {}): Agent {
  const { routed = false, flags = ['--mode', 'full'], home = scratch(), budgetBytes, cacheRate } = options;
  return {
    name: routed ? 'Belay, routed' : 'Belay',
    home,
    launch(url, request, resume) {
      const model = 'deepseek-flash';
      configure(home, 'settings.json', {
        generator: { provider: 'deepseek', baseUrl: `${url}/v1`, model, contextTokens: windowTokens },
        contextBytes: budgetBytes,
        prices: cacheRate && { [model]: { input: 1, cached: cacheRate, output: 4 } },
      });
      const session = resume ? ['--session', latestSession(home)] : [];
      const router = routed && { TYPESAFE_BASE_URL: url, TYPESAFE_API_KEY: ROUTER_KEY };
      return {
        command: [process.execPath, cliPath, ...flags, ...session, ...(request ? [request] : [])],
        env: { BELAY_HOME: home, LLM_API_KEY: GENERATOR_KEY, ...router },
      };
    },
    call(step) {
      if (step.kind === 'read') return call('read', { path: step.path, view_range: step.lines });
      if (step.kind === 'edit') return call('edit', { path: step.path, old_str: step.before, new_str: step.after });
      if (step.kind === 'write') return call('write', { path: step.path, file_text: step.text });
      return step.kind === 'command' ? call('bash', { command: step.command }) : call(step.name, step.input);
    },
  };
}

const offsetAndLimit = (lines?: [number, number]) => lines && { offset: lines[0], limit: lines[1] - lines[0] + 1 };

function commandOf(step: Step) {
  if (step.kind !== 'command') throw new Error(`A peer cannot take a step of kind ${step.kind}`);
  return step.command;
}

/** With `budgetBytes`, it is set to compact where Belay does with that budget: at 85%, with four bytes to a token. */
function pi(program: string, budgetBytes?: number): Agent {
  const home = scratch();
  return {
    name: 'pi',
    withBudget: (bytes) => pi(program, bytes),
    home,
    launch(url, request, resume) {
      const models = [{ id: 'scripted', contextWindow: windowTokens }];
      const bench = { baseUrl: `${url}/v1`, api: 'openai-completions', apiKey: GENERATOR_KEY, models };
      configure(home, '.pi/agent/models.json', { providers: { bench } });
      if (budgetBytes) {
        const tokens = Math.round((budgetBytes * 0.85) / 4);
        const keepRecentTokens = Math.min(20_000, Math.round(tokens / 4));
        configure(home, '.pi/agent/settings.json', {
          compaction: { reserveTokens: windowTokens - tokens, keepRecentTokens },
        });
      }
      const flags = ['--provider', 'bench', '--model', 'scripted', ...(resume ? ['--continue'] : [])];
      return {
        command: [process.execPath, program, ...flags, '--print', request],
        env: { PI_OFFLINE: '1', PI_SKIP_VERSION_CHECK: '1', PI_TELEMETRY: '0' },
      };
    },
    call(step) {
      if (step.kind === 'read') return call('read', { path: step.path, ...offsetAndLimit(step.lines) });
      if (step.kind === 'write') return call('write', { path: step.path, content: step.text });
      if (step.kind !== 'edit') return call('bash', { command: commandOf(step) });
      return call('edit', { path: step.path, edits: [{ oldText: step.before, newText: step.after }] });
    },
  };
}

function codex(program: string, sandboxed: boolean): Agent {
  const home = scratch();
  const exec = (cmd: string) => call('exec_command', { cmd });
  const patch = (body: string) => exec(`apply_patch <<'EOF'\n*** Begin Patch\n${body}\n*** End Patch\nEOF`);
  return {
    name: 'Codex',
    home,
    launch(url, request, resume) {
      const settings = [
        'model = "scripted"',
        'model_provider = "bench"',
        `model_context_window = ${windowTokens}`,
        'approval_policy = "never"',
        `sandbox_mode = "${sandboxed ? 'workspace-write' : 'danger-full-access'}"`,
        'check_for_update_on_startup = false',
        'analytics = { enabled = false }',
        'features = { apps = false, plugins = false }',
        `model_providers.bench = { name = "bench", base_url = "${url}/v1", wire_api = "responses" }`,
      ];
      configure(home, '.codex/config.toml', settings.join('\n'));
      const session = resume ? ['resume', '--last'] : [];
      return { command: [process.execPath, program, 'exec', '--skip-git-repo-check', ...session, request], env: {} };
    },
    call(step) {
      if (step.kind === 'read') return exec(step.lines ? `sed -n ${step.lines}p ${step.path}` : `cat ${step.path}`);
      if (step.kind === 'edit') return patch(`*** Update File: ${step.path}\n@@\n-${step.before}\n+${step.after}`);
      if (step.kind !== 'write') return exec(commandOf(step));
      return patch(`*** Add File: ${step.path}\n${step.text.slice(0, -1).replace(/^/gm, '+')}`);
    },
  };
}

function opencode(program: string): Agent {
  const home = scratch();
  return {
    name: 'opencode',
    home,
    launch(url, request, resume) {
      const bench = {
        npm: '@ai-sdk/openai-compatible',
        options: { baseURL: `${url}/v1`, apiKey: GENERATOR_KEY },
        models: { scripted: { limit: { context: windowTokens, output: 16_384 } } },
      };
      const settings = { provider: { bench }, model: 'bench/scripted', permission: 'allow', autoupdate: false };
      configure(home, '.config/opencode/opencode.json', { ...settings, share: 'disabled' });
      return {
        command: [program, 'run', '--title', 'bench', ...(resume ? ['--continue'] : []), request],
        env: { OPENCODE_DISABLE_MODELS_FETCH: '1', OPENCODE_DISABLE_LSP_DOWNLOAD: '1' },
      };
    },
    call(step) {
      if (step.kind === 'read') return call('read', { filePath: step.path, ...offsetAndLimit(step.lines) });
      if (step.kind === 'write') return call('write', { filePath: step.path, content: step.text });
      if (step.kind !== 'edit') return call('bash', { command: commandOf(step), description: 'Run' });
      return call('edit', { filePath: step.path, oldString: step.before, newString: step.after });
    },
  };
}

/** The peers that are installed in `folder`. */
export function findPeers(folder: string, { sandboxed = false } = {}): Agent[] {
  const programs = [
    [pi, '.bin/pi'],
    [codex, '.bin/codex'],
    [opencode, `opencode-linux-${process.arch}/bin/opencode`],
  ] as const;
  return programs.flatMap(([agent, path]) => {
    const program = join(folder, 'node_modules', path);
    return existsSync(program) ? [agent(program, sandboxed)] : [];
  });
}
