import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Readable, Writable } from 'node:stream';
import { type ClientCapabilities, client, ndJsonStream, PROTOCOL_VERSION } from '@agentclientprotocol/sdk';
import { onTestFinished } from 'vitest';
import { cliPath, type Project, type ProjectOptions, startProject } from './belay.ts';

interface EditorOptions {
  capabilities?: ClientCapabilities;
  /** The option to pick for each permission request in turn, or `cancelled`. One that is left over is never answered. */
  picks?: string[];
  forms?: object[];
}

/** A project and an editor that end with the test. `open` starts another editor. */
export async function setUpEditor(options: ProjectOptions, editorOptions?: EditorOptions) {
  const project = await startProject(options);
  const open = async (given = editorOptions) => {
    const editor = await startEditor(project, given);
    onTestFinished(async () => void (await editor.close()));
    return editor;
  };
  const editor = await open();
  onTestFinished(project.close);
  return { project, editor, open };
}

/** The SDK's client, talking to the built `belay acp`. */
export async function startEditor(project: Project, { capabilities, picks = [], forms = [] }: EditorOptions = {}) {
  const child = spawn(process.execPath, [cliPath, 'acp'], { env: project.env });
  const printed = { stdout: '', stderr: '' };
  child.stderr.on('data', (piece) => (printed.stderr += piece));
  const input = Readable.toWeb(child.stdout);
  child.stdout.on('data', (piece) => (printed.stdout += piece));
  const exited = once(child, 'close');
  const [updates, asked] = [[], []];
  const listeners = new Set<() => void>();
  const note = (list, item) => {
    list.push(item);
    for (const listener of listeners) listener();
  };
  const { agent } = client()
    .onNotification('session/update', ({ params }) => note(updates, params.update))
    .onRequest('session/request_permission', ({ params }) => {
      note(asked, params);
      const optionId = picks.shift();
      if (optionId === 'cancelled') return { outcome: { outcome: 'cancelled' } };
      return optionId ? { outcome: { outcome: 'selected', optionId } } : new Promise(() => {});
    })
    .onRequest('elicitation/create', ({ params }) => {
      note(asked, params);
      return forms.shift();
    })
    .connect(ndJsonStream(Writable.toWeb(child.stdin), input));
  await agent.request('initialize', { protocolVersion: PROTOCOL_VERSION, clientCapabilities: capabilities });

  const of = (kind: string) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
  const place = { cwd: project.workspace, mcpServers: [] };
  return {
    agent,
    child,
    updates,
    asked,
    of,
    create: (more = {}) => agent.request('session/new', { ...place, ...more }),
    load: (sessionId: string, more = {}) => agent.request('session/load', { ...place, sessionId, ...more }),
    async prompt(sessionId: string, ...blocks: (string | object)[]) {
      const prompt = blocks.map((block) => (typeof block === 'string' ? { type: 'text', text: block } : block));
      return (await agent.request('session/prompt', { sessionId, prompt })).stopReason;
    },
    text: (kind = 'agent_message_chunk') =>
      of(kind)
        .map(({ content }) => content.text)
        .join(''),
    /** Each call as the editor has it after all updates. */
    calls: () =>
      of('tool_call').map((call) =>
        Object.assign({}, ...updates.filter(({ toolCallId }) => toolCallId === call.toolCallId)),
      ),
    until: (holds: () => unknown) =>
      new Promise<void>((resolve) => {
        listeners.add(() => holds() && resolve());
        if (holds()) resolve();
      }),
    /** Closes stdin, as an editor does, and gives the exit code and all that was printed. */
    async close() {
      child.stdin.end();
      return { code: (await exited)[0], ...printed };
    },
  };
}
