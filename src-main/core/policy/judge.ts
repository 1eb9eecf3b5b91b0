import { workspacePath } from '../workspace/paths.ts';
import type { Access, AccessOf } from './access.ts';
import { judgePage } from './judge-page.ts';
import { placeConcern } from './places.ts';
import { commandRules, denyingRule, isAllowed, looseWords, namesTool } from './rules.ts';
import { configuresAgent } from './sensitive-paths.ts';
import { denied, type Policy, refusedAsReadOnly, run, stopConcern, type Verdict } from './verdict.ts';

export type { Policy, Verdict };

/** Decides whether a call runs, is refused, or goes to the user. It changes nothing. */
export async function judge(access: Access, policy: Policy): Promise<Verdict> {
  switch (access.kind) {
    case 'none':
      return run;
    case 'read':
      return judgeRead(access, policy);
    case 'write':
      return judgeWrite(access, policy);
    case 'input':
      return judgeInput(access, policy);
    case 'page':
      return judgePage(access, policy);
    case 'mcp':
      return judgeMcp(access, policy);
    case 'command':
      if (policy.mode === 'full' && policy.deny.length === 0) return run;
      return (await import('./commands/judge-command.ts')).judgeCommand(access, policy);
  }
}

function judgeRead(access: AccessOf<'read'>, policy: Policy): Verdict {
  const concern = policy.mode !== 'full' && placeConcern(access.path, policy);
  if (!concern) return run;
  const path = workspacePath(policy.workspace, access.path);
  return {
    kind: 'ask',
    reason: `${path} ${concern}. What is read is sent to the model.`,
    preview: { kind: 'read', path },
    rules: [],
  };
}

function judgeWrite(access: AccessOf<'write'>, policy: Policy): Verdict {
  if (policy.mode === 'read-only') return refusedAsReadOnly('No file can be changed.');
  const path = workspacePath(policy.workspace, access.path);
  const place =
    !access.isScratch && (placeConcern(access.path, policy) ?? (configuresAgent(path) && 'configures the agent'));
  const concerns = [
    policy.mode !== 'full' && place && `${path} ${place}.`,
    policy.mode !== 'full' &&
      access.otherLinks &&
      `${path} has other names (hard links), which may be outside the workspace and would change too.`,
    !access.undoable && `${path} is too large to save a copy of, so this change cannot be undone.`,
  ];
  const reason = concerns.filter(Boolean).join(' ') || (policy.mode === 'ask' && 'In this mode every edit asks.');
  return reason ? { kind: 'ask', reason, preview: { kind: 'write', path, diff: access.diff() }, rules: [] } : run;
}

async function judgeInput({ text, command, stops, sandboxed }: AccessOf<'input'>, policy: Policy): Promise<Verdict> {
  if (stops) {
    if (policy.mode !== 'read-only' || !command) return run;
    return { kind: 'ask', reason: stopConcern([command]), preview: { kind: 'input', text, command }, rules: [] };
  }
  if (policy.mode === 'read-only') return refusedAsReadOnly('Nothing can be typed into a command.');
  // The reader may be a shell, for which the text is a command.
  const rule = policy.deny.length > 0 && denyingRule(policy.deny, ['sh', ...looseWords(text)]);
  if (rule) return denied(rule);
  if (policy.mode === 'full') return run;
  if (sandboxed && policy.mode === 'edit' && !policy.sandbox?.uncovered) {
    const risks = await (await import('./commands/judge-command.ts')).risksOfTyping(text, policy);
    if (risks.length === 0) return run;
    return { kind: 'ask', reason: risks.join(' '), preview: { kind: 'input', text, command }, rules: [] };
  }
  const allow = commandRules(policy.allow, sandboxed ?? false);
  if (allow.length > 0) {
    const { programsOf } = await import('./commands/judge-command.ts');
    const programs = await programsOf(command);
    if (programs.length > 0 && programs.every((words) => isAllowed(allow, words))) return run;
  }
  return {
    kind: 'ask',
    reason: 'The running command may act on this text, or run it as code.',
    preview: { kind: 'input', text, command },
    rules: [],
  };
}

function judgeMcp({ tool, arguments: input, onlyReads }: AccessOf<'mcp'>, policy: Policy): Verdict {
  const rule = policy.deny.find((candidate) => namesTool(candidate, tool));
  if (rule) return denied(rule);
  if (policy.mode === 'read-only' && !onlyReads) return refusedAsReadOnly('MCP tools cannot be called.');
  if (policy.mode === 'full' || policy.allow.some((candidate) => namesTool(candidate, tool))) return run;
  return {
    kind: 'ask',
    reason: onlyReads
      ? 'The address goes to the server, and what it holds goes to the model.'
      : 'Belay cannot tell what an MCP tool does, and cannot undo it.',
    preview: { kind: 'mcp', tool, arguments: input },
    rules: [tool],
  };
}
