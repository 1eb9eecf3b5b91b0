import * as z from 'zod';
import { inputAnswer } from '../events/input.ts';
import type { OtherAgent } from '../settings.ts';
import { takes } from './method.ts';

export interface SkillSummary {
  name: string;
  description: string;
}

export interface CommandSummary extends SkillSummary {
  /** What to type after its name, such as `[issue] [priority]`. */
  argumentHint: string;
}

/** What the user keeps for another agent. */
export interface PersonalSource {
  agent: OtherAgent;
  /** The path of their instruction file. */
  instructions?: string;
  /** How many prompt files there are. */
  commands: number;
  /** Absent until the user has decided. */
  used?: boolean;
}

export interface McpToolStatus {
  name: string;
  description: string;
  enabled: boolean;
  /** Why Belay cannot call it. */
  problem?: string;
}

/** What an entry would run or connect to, as it is written, with its secrets masked. */
export interface McpLaunchView {
  /** The command line or the address. */
  target: string;
  /** Its folder, environment and headers, one a line. */
  details: string[];
}

export interface McpServerStatus extends McpLaunchView {
  name: string;
  scope: 'user' | 'workspace' | 'session';
  /** `idle`: it starts when it is next needed. */
  state: 'idle' | 'starting' | 'ready' | 'failed' | 'off';
  /** Why it failed, or why one that is ready needs a new sign-in. */
  error?: string;
  /** `possible`: it has not asked for one, but may give more with one. */
  signIn?: 'needed' | 'done' | 'possible';
  /** The page of a sign-in that waits for the browser. */
  signInPage?: string;
  /** How many it lists. */
  prompts: number;
  resources: number;
  /** The end of what the program wrote to stderr. */
  stderr: string;
  /** Such as a field that is ignored. */
  notes: string[];
  tools: McpToolStatus[];
}

export interface McpStatus {
  /** The user's `mcp.json`. */
  file: string;
  servers: McpServerStatus[];
  /** A file that cannot be read, or too many tools. */
  problems: string[];
  /** The workspace's `.mcp.json`. Its servers are among those above only once the user has agreed to this hash. */
  workspaceFile?: {
    path: string;
    hash: string;
    trust: 'agreed' | 'new' | 'changed';
    /** What has changed since the user agreed: the file itself, or those that it names. */
    changed: string[];
    servers: (McpLaunchView & { name: string })[];
  };
}

/** A value that a config from VS Code asks the user for. */
export interface McpInput {
  id: string;
  description: string;
}

const workspace = z.string().optional();
const server = { workspace, name: z.string() };
/** A config as another client keeps it, a command line or an address. `name` names a lone entry, and `inputs` answers what `mcp.inputs` asked. */
const pasted = {
  text: z.string().max(1_000_000),
  name: z.string().optional(),
  inputs: z.record(z.string(), z.string()).optional(),
};

export const extensionMethods = {
  'skills.list': takes({ workspace: z.string() }).gives<SkillSummary[]>(),
  /**
   * The prompt files, and the prompts of the MCP servers that have started. With `startServers` they are started, and
   * given a few seconds. With a session's `id`, its own servers and its `noMcp` count.
   */
  'commands.list': takes({
    workspace: z.string(),
    id: z.string().optional(),
    startServers: z.boolean().optional(),
  }).gives<CommandSummary[]>(),
  'personal.list': takes({}).gives<PersonalSource[]>(),
  /** Reads the config files again and starts what is new in them, now and after each later edit. */
  'mcp.load': takes({ workspace }).gives(),
  /** With a session's `id`, its own servers are among them. */
  'mcp.status': takes({ workspace, id: z.string().optional() }).gives<McpStatus>(),
  /** The same, after reading the config files again. It starts nothing. */
  'mcp.list': takes({ workspace }).gives<McpStatus>(),
  /** The same, once the servers, or the one that is named, have started or failed. */
  'mcp.check': takes({ workspace, name: z.string().optional() }).gives<McpStatus>(),
  'mcp.inputs': takes({ text: pasted.text }).gives<McpInput[]>(),
  /** Starts the servers, lists their tools and stops them again. Nothing is saved. */
  'mcp.test': takes({ workspace, ...pasted }).gives<McpServerStatus[]>(),
  /** Gives the names that were added. */
  'mcp.add': takes({ workspace, ...pasted }).gives<string[]>(),
  'mcp.remove': takes(server).gives(),
  'mcp.restart': takes(server).gives(),
  /** Opens the browser on the server's sign-in page. `opened` is false where there is no browser to start. */
  'mcp.signIn': takes(server).gives<{ url: string; opened: boolean }>(),
  /** Waits for that sign-in and connects again. False if it was cancelled. */
  'mcp.awaitSignIn': takes(server).gives<boolean>(),
  'mcp.cancelSignIn': takes(server).gives(),
  /** Deletes the tokens. `revoked`: the service has taken them back too. */
  'mcp.signOut': takes(server).gives<{ revoked: boolean }>(),
  /** The known resources that suit what was typed after `@`, each as it is mentioned: `server:uri`. */
  'mcp.resources': takes({ workspace, query: z.string() }).gives<{ mention: string; description: string }[]>(),
  /** Answers the `input_requested` event `inputId` of the session `id`. Accepting a `url` opens the browser on it. */
  'mcp.answer': takes({ id: z.string(), inputId: z.string(), ...inputAnswer.shape }).gives<{ opened: boolean }>(),
  /** Switches the server, or only its `tool`. */
  'mcp.switch': takes({ ...server, tool: z.string().optional(), enabled: z.boolean() }).gives(),
  /** Agrees to the workspace's file with the hash that was shown. Null takes the agreement back. */
  'mcp.trust': takes({ workspace: z.string(), hash: z.string().nullable() }).gives(),
};

export interface ExtensionPushes {
  /** `mcp.status` would now give another answer. */
  'mcp.changed': Record<string, never>;
}
