import type { IncomingHttpHeaders } from 'node:http';
import type { Json, Prompt } from './prompt.ts';

// What a test tells the stand-in to answer.

export interface ScriptedCall {
  name: string;
  /** A string is sent as it is, so it may be invalid JSON. */
  arguments: object | string;
}

export interface Reply {
  text?: string;
  /** The native formats send it only when the request has the model think, and show it only when asked to. */
  reasoning?: string;
  calls?: ScriptedCall[];
  /** In place of the usual finish reason. `length` and `content_filter` become each format's own word. */
  finish?: string;
  /** In place of the simulated usage. Null reports none. */
  usage?: object | null;
  /** How the stream goes wrong after the text and calls above, before any finish reason. */
  fault?: 'hang' | 'end' | 'reset' | { error: unknown };
  /** A whole HTTP response in place of a stream. A string body is sent as it is. */
  http?: { status: number; body: unknown; headers: Record<string, string> };
}

/** A label, a map of probabilities (offered labels that it leaves out get 0), or `fail(…)` or `hang()`. */
export type Route = string | Record<string, number> | Reply;

export interface Received {
  /** With the query. */
  path: string;
  body: Json;
  raw: string;
  headers: IncomingHttpHeaders;
  /** Why the request was refused, as the real service would have. A refused request uses up no script. */
  rejected?: string;
  /** The tokens reported for it. */
  tokens?: Tokens;
}

/** `input` includes what was `cached` and `written` to the cache, and `output` includes `reasoning`. */
export interface Tokens {
  input: number;
  cached: number;
  written: number;
  output: number;
  reasoning: number;
}

export interface GeneratorRequest extends Received {
  prompt: Prompt;
}

export interface RouterRequest extends Received {
  /** The labels on offer, in order. */
  labels: string[];
}

export type Script<Request, Answer> =
  Answer[] | ((request: Request, index: number) => Answer | undefined | Promise<Answer | undefined>);

export const argumentText = (call: ScriptedCall) =>
  typeof call.arguments === 'string' ? call.arguments : JSON.stringify(call.arguments);

export const say = (text: string): Reply => ({ text });
export const call = (name: string, args: object | string = {}): Reply => ({ calls: [{ name, arguments: args }] });
/** Several calls in one reply. */
export const calls = (...replies: Reply[]): Reply => ({ calls: replies.flatMap((reply) => reply.calls ?? []) });
export const thinking = (reasoning: string, reply: Reply): Reply => ({ ...reply, reasoning });
export const fail = (status: number, body: unknown = '', headers = {}): Reply => ({ http: { status, body, headers } });
/** Sends `start`, then only keep-alives. */
export const hang = (start: Reply = {}): Reply => ({ ...start, fault: 'hang' });
/** The output limit was reached. */
export const cutOff = (reply: Reply): Reply => ({ ...reply, finish: 'length' });
/** Exactly these server-sent events. */
export const events = (...chunks: unknown[]): Reply =>
  fail(200, `${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join('')}data: [DONE]\n\n`, {
    'content-type': 'text/event-stream',
  });

/** The page with which the firewall in front of Jev refuses some ordinary text. */
export const firewall = (): Reply =>
  fail(403, '<!DOCTYPE html><title>Attention Required! | Cloudflare</title><h1>Sorry, you have been blocked</h1>', {
    'content-type': 'text/html',
  });
