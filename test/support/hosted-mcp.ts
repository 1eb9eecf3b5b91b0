import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Readable } from 'node:stream';
import { acceptedContent, createMcpHandler, inputRequired, McpServer } from '@modelcontextprotocol/server';
import * as z from 'zod';

const text = (value: unknown) => ({ content: [{ type: 'text' as const, text: JSON.stringify(value) }] });

const releaseForm = {
  type: 'object',
  properties: {
    title: { type: 'string', title: 'Title', description: 'Shown at the top of the notes.', minLength: 3 },
    percent: { type: 'integer', title: 'Share of users', minimum: 1, maximum: 100, default: 10 },
    channel: { type: 'string', title: 'Channel', enum: ['beta', 'stable'], default: 'beta' },
    systems: { type: 'array', title: 'Systems', items: { type: 'string', enum: ['Linux', 'macOS', 'Windows'] } },
    announce: { type: 'boolean', title: 'Announce it', default: false },
  },
  required: ['title'],
} as const;

/** A server on the official SDK, for revision 2026-07-28. */
export function tracker() {
  const server = new McpServer({ name: 'tracker', version: '1' }, { instructions: 'Search before you file an issue.' });
  const inputSchema = z.object({ region: z.string().meta({ 'x-mcp-header': 'Region' }).optional() });
  server.registerTool('whoami', { inputSchema }, (input, { http }) =>
    text({ ...input, authorization: http?.req?.headers.get('authorization') }),
  );
  server.registerTool('close_issue', {}, () => text('closed'));
  server.registerTool('where', {}, ({ mcpReq: { inputResponses } }) =>
    inputResponses
      ? text(inputResponses.roots)
      : inputRequired({ inputRequests: { roots: inputRequired.listRoots() } }),
  );
  server.registerTool('release', {}, ({ mcpReq: { inputResponses } }) => {
    if (inputResponses) return text(acceptedContent(inputResponses, 'form') ?? inputResponses.form);
    const form = inputRequired.elicit({ message: 'How should 2.0 be released?', requestedSchema: releaseForm });
    return inputRequired({ inputRequests: { form } });
  });
  server.registerResource('guide', 'docs://guide', { description: 'How we label issues' }, ({ href: uri }) => ({
    contents: [{ uri, text: 'Label crashes as P1.' }],
  }));
  const argsSchema = z.object({ issue: z.string(), note: z.string().optional() });
  server.registerPrompt('triage', { description: 'Triage an issue', argsSchema }, ({ issue, note }) => ({
    messages: [{ role: 'user', content: { type: 'text', text: `Triage issue ${issue}. Note: ${note}.` } }],
  }));
  return server;
}

/**
 * The tracker over HTTP, refusing older revisions. With `signIn` it is behind an authorization server that checks PKCE,
 * accepts each refresh token once, and wants the scope `write` for `close_issue`.
 */
export async function hostedTracker({ signIn = false } = {}) {
  const handler = createMcpHandler(tracker, { legacy: 'reject' });
  const codes = new Map<string, URLSearchParams>();
  const access = new Map<string, string>();
  const refresh = new Map<string, string>();
  const seen = { tokens: [] as (string | null)[], pages: [] as URLSearchParams[], grants: [] as string[] };
  const state = { down: false, denies: false, hasNoSignIn: false, metadata: {} };

  function issue(scope: string) {
    const [access_token, refresh_token] = [`access-${randomUUID()}`, `refresh-${randomUUID()}`];
    access.set(access_token, scope);
    refresh.set(refresh_token, scope);
    return Response.json({ access_token, refresh_token, scope, token_type: 'Bearer', expires_in: 3600 });
  }

  function token(form: URLSearchParams) {
    if (state.down) return new Response('Down for a moment', { status: 503 });
    seen.grants.push(form.get('grant_type'));
    const asked = codes.get(form.get('code'));
    const challenge = createHash('sha256').update(form.get('code_verifier') ?? '');
    if (asked?.get('code_challenge') === challenge.digest('base64url')) return issue(asked.get('scope'));
    const scope = refresh.get(form.get('refresh_token'));
    return refresh.delete(form.get('refresh_token'))
      ? issue(scope)
      : Response.json({ error: 'invalid_grant' }, { status: 400 });
  }

  async function mcp(request: Request) {
    seen.tokens.push(request.headers.get('authorization'));
    const scopes = access.get(request.headers.get('authorization')?.slice('Bearer '.length));
    const refuse = (status: number, why: string) =>
      new Response(null, {
        status,
        headers: { 'www-authenticate': `Bearer ${why}, resource_metadata="${origin}/about"` },
      });
    if (signIn && !scopes) return refuse(401, 'scope="read"');
    if (signIn && request.headers.get('mcp-name') === 'close_issue' && !scopes.includes('write')) {
      return refuse(403, 'error="insufficient_scope", scope="write"');
    }
    return handler.fetch(request);
  }

  async function serve(request: Request) {
    const { pathname, searchParams: query } = new URL(request.url);
    if (state.hasNoSignIn && pathname !== '/mcp') return new Response('Not found', { status: 404 });
    switch (pathname) {
      case '/about':
        return Response.json({ resource: `${origin}/mcp`, authorization_servers: [origin] });
      case '/.well-known/oauth-authorization-server':
        return Response.json({
          issuer: origin,
          authorization_endpoint: `${origin}/authorize`,
          token_endpoint: `${origin}/token`,
          registration_endpoint: `${origin}/register`,
          revocation_endpoint: `${origin}/revoke`,
          response_types_supported: ['code'],
          ...state.metadata,
        });
      case '/register':
        return Response.json({ ...(await request.json()), client_id: randomUUID() }, { status: 201 });
      case '/authorize': {
        const code = randomUUID();
        seen.pages.push(query);
        codes.set(code, query);
        const answer = new URLSearchParams({
          state: query.get('state'),
          ...(state.denies ? { error: 'access_denied' } : { code }),
        });
        return Response.redirect(`${query.get('redirect_uri')}?${answer}`);
      }
      case '/token':
        return token(new URLSearchParams(await request.text()));
      case '/revoke':
        refresh.delete(new URLSearchParams(await request.text()).get('token'));
        return new Response();
      default:
        return mcp(request);
    }
  }

  const server = createServer(async (incoming, outgoing) => {
    const { method, headers, url } = incoming;
    const body = method === 'POST' ? Buffer.concat(await incoming.toArray()) : undefined;
    const response = await serve(new Request(origin + url, { method, headers, body }));
    outgoing.writeHead(response.status, Object.fromEntries(response.headers));
    Readable.from(response.body ?? []).pipe(outgoing);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url: `${origin}/mcp`,
    seen,
    state,
    access,
    refresh,
    async close() {
      await handler.close();
      server.close().closeAllConnections();
    },
  };
}
