import { ToolError } from '#shared/errors.ts';
import type { JsonObject } from '#shared/events/index.ts';
import { isExploration } from '#shared/session/exploration.ts';
import type { SessionState } from '#shared/session/state.ts';
import type { McpCatalog } from '../mcp/catalog.ts';
import type { FunctionSpec } from '../models/model.ts';
import type { Preview } from '../preview/preview.ts';
import type { Memory } from '../recall/memory.ts';
import type { Shell } from '../shell/shell.ts';
import type { Skill } from '../skills/skills.ts';
import { bashTool } from './bash.ts';
import { browserTool } from './browser.ts';
import { browserActionIn } from './browser-slips.ts';
import { type Explore, exploreTool } from './explore.ts';
import { fetchTool, type Network } from './fetch.ts';
import { editTool } from './files/edit.ts';
import { readTool } from './files/read.ts';
import { writeTool } from './files/write.ts';
import { mcpCallTool, mcpSearchTool } from './mcp.ts';
import { noteTool } from './note.ts';
import { planTool } from './plan.ts';
import { processTool } from './process.ts';
import { questionTool } from './question.ts';
import { recallTool } from './recall.ts';
import { globTool } from './search/glob.ts';
import { grepTool } from './search/grep.ts';
import { skillTool } from './skill.ts';
import { correctSlips, correctToolName } from './slips.ts';
import type { Origin, Plan, Situation, Tool, ToolContext } from './tool.ts';

/** A call as the generator makes it. An MCP tool is reached through `mcp_call`. */
interface Call {
  tool: string;
  arguments: JsonObject;
}

type RemoteTool = ReturnType<McpCatalog['shortlist']>[number];

const shortlistLength = 8;
/** An exploration changes nothing, asks nothing, and starts no other. */
const exploringTools = ['read', 'grep', 'glob', 'bash', 'process', 'fetch', 'recall', 'note', 'skill'];

/** The tools of one run. Their order is the same for every session, because they begin the cached prefix. */
export class Toolbox {
  readonly #tools: Tool[];
  readonly mcp: McpCatalog | undefined;
  #shortlist: RemoteTool[] = [];

  constructor({
    shell,
    preview,
    hadBrowser,
    network,
    explore,
    memory,
    skills,
    mcp,
    state,
  }: {
    state: SessionState;
    shell: Shell;
    preview: Preview | undefined;
    /** It then stays in the list where there is no preview, or each move to or from the app would cost a compaction. */
    hadBrowser: boolean;
    network: Network;
    explore: Explore;
    memory: Memory;
    skills: Skill[];
    mcp: McpCatalog | undefined;
  }) {
    this.mcp = mcp;
    const tools = [
      readTool,
      grepTool,
      globTool,
      editTool,
      writeTool,
      bashTool(shell),
      processTool(shell),
      exploreTool(explore),
      fetchTool(network),
      ...(preview || hadBrowser ? [browserTool(preview)] : []),
      recallTool(memory),
      noteTool,
      questionTool,
      // It stays once planning is over, since a changed list would cost the cache and a compaction.
      ...(state.planning === undefined ? [] : [planTool(() => state.planning === true)]),
      skillTool(() => skills),
      mcpSearchTool(mcp),
      mcpCallTool(mcp),
    ];
    this.#tools = isExploration(state.id) ? tools.filter(({ name }) => exploringTools.includes(name)) : tools;
  }

  /** What the generator is offered: the tools that can be used. A call to another still gets that tool's own refusal. */
  specs(situation: Pick<Situation, 'readOnly'>): FunctionSpec[] {
    return this.#tools
      .filter((tool) => tool.usable?.(situation) ?? true)
      .map(({ name, description, parameters }) => ({ name, description, parameters }));
  }

  /** What the router may choose from now: the tools that apply, then the MCP tools that suit `request` best. */
  routable(request: string, situation: Situation): { name: string; hint: string }[] {
    this.#shortlist = this.mcp?.shortlist(request, shortlistLength) ?? [];
    return [
      ...this.#tools
        .filter((tool) => !tool.aside && (tool.usable?.(situation) ?? true) && (tool.applies?.(situation) ?? true))
        .map(({ name, routerHint }) => ({ name, hint: routerHint })),
      ...this.#shortlist.map(({ name, description }) => ({ name, hint: description })),
    ];
  }

  /** An MCP tool from the latest short list. */
  remoteTool(name: string): RemoteTool | undefined {
    return this.#shortlist.find((tool) => tool.name === name);
  }

  schemaOf(name: string): JsonObject | undefined {
    return this.remoteTool(name)?.schema ?? this.#find(name)?.parameters;
  }

  callFor(name: string, input: JsonObject): Call {
    return name.startsWith('mcp.')
      ? { tool: 'mcp_call', arguments: { tool: name, arguments: input } }
      : { tool: name, arguments: input };
  }

  /** Whether `call` is what the router meant by `name`. */
  fulfils(call: Call, name: string): boolean {
    return call.tool === name || (call.tool === 'mcp_call' && call.arguments.tool === name);
  }

  /** The call that a model meant, as it will run. */
  correct({ tool: name, arguments: input }: Call, from: Origin): Call {
    const action = this.#find('browser') && browserActionIn(name);
    if (action) return this.correct({ tool: 'browser', arguments: { action, ...input } }, from);
    const tool = this.#find(correctToolName(name, input));
    if (!tool)
      return name.startsWith('mcp.') ? this.correct(this.callFor(name, input), from) : { tool: name, arguments: input };
    const corrected = correctSlips(tool.parameters, input);
    return { tool: tool.name, arguments: tool.correct?.(corrected, from) ?? corrected };
  }

  isPure(name: string): boolean {
    return this.#find(name)?.pure === true;
  }

  isAside(name: string): boolean {
    return this.#find(name)?.aside === true;
  }

  check(call: Call): string | undefined {
    const tool = this.#find(call.tool);
    if (tool) return tool.check(call.arguments);
    const names = this.specs({ readOnly: false }).map(({ name }) => name);
    return `there is no such tool. Use ${names.join(', ')}.`;
  }

  async plan(call: Call, context: ToolContext): Promise<Plan> {
    const tool = this.#find(call.tool);
    if (!tool) throw new ToolError(`There is no tool named ${call.tool}.`);
    return tool.plan(call.arguments, context);
  }

  #find(name: string): Tool | undefined {
    return this.#tools.find((tool) => tool.name === name);
  }
}
