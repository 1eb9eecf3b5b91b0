import { hostRule, namesHost } from '#shared/grants.ts';
import type { AccessOf } from './access.ts';
import { denied, type Policy, refusedAsReadOnly, run, type Verdict } from './verdict.ts';

/** Opening a server that is not the session's own, or clicking and typing on a page. Looking needs no verdict. */
export function judgePage({ destination, url, deed }: AccessOf<'page'>, policy: Policy): Verdict {
  const host = hostRule(destination);
  const page = host.replace('host:', 'page:');
  const denying = policy.deny.find((rule) => namesHost(rule, destination) || rule === page);
  if (denying) return denied(denying);
  if (!deed) {
    return {
      kind: 'ask',
      reason:
        'This session did not start that server. It stays reachable until the page is closed, and what it shows is sent to the model.',
      preview: { kind: 'host', ...destination, command: `browser open ${url}` },
      rules: [host],
    };
  }
  if (policy.mode === 'read-only') return refusedAsReadOnly('A page can be read, but not clicked or typed into.');
  // A server in the sandbox can do no more than the command that started it.
  if (policy.mode === 'full' || (policy.mode === 'edit' && deed.isConfined) || policy.allow.includes(page)) return run;
  return {
    kind: 'ask',
    reason: deed.isConfined
      ? 'In this mode every click and key asks.'
      : 'The page’s server may act on this, and what it does may be beyond undo.',
    preview: { kind: 'mcp', tool: 'browser', arguments: { action: deed.target, text: deed.text, page: url } },
    rules: [page],
  };
}
