import { homedir } from 'node:os';
import { dirname } from 'node:path';
import { oneLine } from '#shared/format.ts';
import { nearestRealPath } from '../../platform/real-path.ts';
import { expand, possiblePaths } from '../../syntax/expand.ts';
import { parseBash } from '../../syntax/parse-bash.ts';
import { parsePowerShell } from '../../syntax/parse-powershell.ts';
import { literal, newPart, type Part, wordsOf } from '../../syntax/parts.ts';
import { isInside, isReadableFolder } from '../../workspace/paths.ts';
import type { AccessOf } from '../access.ts';
import { placeConcern } from '../places.ts';
import { commandRules, denyingRule, isShell, keptToSandbox, looseWords, withoutWrappers } from '../rules.ts';
import { runsProjectCode } from '../suggest-rule.ts';
import { denied, type Policy, refusedAsReadOnly, run, stopConcern, type Verdict } from '../verdict.ts';
import { judgeConfined, whyGitMustRunAlone } from './confined.ts';
import { concernOf, type Finding, worstOf } from './finding.ts';
import { hidesFromRules } from './hidden-program.ts';
import { isReading, readOnlyUse } from './read-only.ts';
import { judgeUnconfined } from './unconfined.ts';

const noSandbox = 'There is no sandbox: allowing this allows any code that the agent wrote in the project.';
const escapesRules = 'Its words do not say what it runs, so the deny rules cannot be applied.';
const leavesSandbox = 'Outside the sandbox it can reach all that you can, and undo covers only the project.';

/**
 * Deny rules come first. Then `confined.ts` judges a command whose effects the sandbox and undo can contain, and
 * `unconfined.ts` any other: with no sandbox, outside it, in the mode `ask`, or in a root that undo does not cover.
 */
export async function judgeCommand(access: AccessOf<'command'>, policy: Policy): Promise<Verdict> {
  const { command, shell, cwd, outside } = access;
  const { mode, sandbox } = policy;
  const parsed = shell === 'bash' ? await parseBash(command) : parsePowerShell(command);
  const parts = withScripts(command, parsed);
  const rule = parts.map((part) => denyingRule(policy.deny, wordsOf(part))).find(Boolean);
  if (rule) return denied(rule);
  const hidden =
    shell === 'bash' ? await Promise.all(parts.map((part) => hidesFromRules(policy.deny, wordsOf(part)))) : [];
  if (mode === 'full') {
    return hidden.includes(true) ? { kind: 'refuse', reason: `Not run. ${escapesRules} Write the command out.` } : run;
  }
  if (mode === 'read-only' && outside) return refusedAsReadOnly('No command can leave the sandbox.');

  const isConfined = sandbox !== undefined && !outside;
  const isContained = isConfined && (mode === 'read-only' || (mode === 'edit' && !sandbox.uncovered));
  const mixed = isContained && mode === 'edit' && (await whyGitMustRunAlone(command, policy));
  if (mixed) return { kind: 'refuse', reason: mixed };
  const found = isContained
    ? await judgeConfined(parts, cwd, policy)
    : await judgeUnconfined(parts, access, { ...policy, allow: commandRules(policy.allow, isConfined) });
  const findings = withNestedJoined(
    parts,
    found.map((finding, index) => (hidden[index] ? { ...finding, risks: [...finding.risks, escapesRules] } : finding)),
  );
  const stopped = mode === 'read-only' ? (access.stops?.() ?? []) : [];
  if (stopped.length > 0) findings.unshift({ text: 'reset', readOnly: true, risks: [stopConcern(stopped)] });
  const open = findings.filter(concernOf);
  const byRule = findings.some((finding) => finding.byRule);
  // Only a rule lets a command out, and not with variables, which can make any program do something else.
  const asksToLeave = outside && (Object.keys(outside.variables).length > 0 || (!byRule && open.length === 0));
  if (open.length === 0 && !asksToLeave) return { kind: 'run', unprompted: !isContained && !byRule };

  const changing = open.find(({ readOnly }) => !readOnly);
  if (mode === 'read-only' && changing) {
    return refusedAsReadOnly(`\`${oneLine(changing.text, 80)}\` was not run. ${concernOf(changing)}`);
  }
  const reasons = [...new Set(open.map(concernOf))].slice(0, 3);
  if (outside) reasons.push(leavesSandbox);
  else if (sandbox?.uncovered && mode === 'edit') reasons.push(sandbox.uncovered);
  else if (!sandbox && (!parsed || (open.some(({ doubt }) => doubt) && parts.map(wordsOf).some(runsProjectCode)))) {
    reasons.push(noSandbox);
  }
  const rules = open.flatMap(({ rule, risks }) => (rule && risks.length === 0 ? rule : []));
  const offered = isConfined ? rules.map(keptToSandbox) : rules;
  return {
    kind: 'ask',
    reason: reasons.join(' '),
    preview: {
      kind: 'command',
      command,
      cwd,
      parts: findings.map((finding) => ({ text: finding.text, concern: concernOf(finding) })),
      ...(isConfined && { sandboxed: true }),
      ...(outside && { outside: { ...outside, folders: foldersNamed(parts, cwd, policy) } }),
    },
    // "Always" is offered only when it would keep this very command from asking again.
    rules: rules.length === open.length && !asksToLeave ? [...new Set(offered)] : [],
    risks: open.flatMap(({ risks }) => risks),
  };
}

/** The programs of a command line that a rule has to cover before text is typed into it. */
export async function programsOf(command: string): Promise<string[][]> {
  const parts = (await parseBash(command)) ?? [];
  if (parts.some(({ unclear, writes }) => unclear || writes.length > 0)) return [];
  return parts.map((part) => withoutWrappers(wordsOf(part))).filter((words) => !isReading(readOnlyUse(words)));
}

/** What typing `text` would put at risk in the sandbox, if its reader is a shell. */
export async function risksOfTyping(text: string, policy: Policy): Promise<string[]> {
  return (await judgeConfined(scriptParts(text), policy.workspace, policy)).flatMap(({ risks }) => risks);
}

/** The parts, with the text that a shell among them may be fed, as in `bash <<EOF` or `echo … | sh`. */
function withScripts(command: string, parts: Part[] | undefined): Part[] {
  const unclear = 'Belay cannot read this command with certainty.';
  if (!parts) return [newPart(command, { unclear }), ...scriptParts(command)];
  return parts.flatMap((part, index) => {
    if (!isShell(withoutWrappers(wordsOf(part))[0])) return part;
    const feeder = part.after === '|' ? parts[index - 1] : undefined;
    const texts = [part.input, feeder?.input, ...(feeder ? wordsOf(feeder).slice(1) : [])];
    return [part, ...scriptParts(texts.join('\n'))];
  });
}

/** Text that is not parsed is taken line by line for a script, in which any word may begin a command. */
function scriptParts(script: string): Part[] {
  const lines = new Set(script.replaceAll('\\\n', '').split('\n').filter(Boolean));
  return [...lines].map((text) => {
    const words = ['sh', ...looseWords(text)].map(literal);
    return newPart(text, { words, unclear: 'It is a script.', isNested: true });
  });
}

/** A loop is shown as one part, with whatever was found inside it. */
function withNestedJoined(parts: Part[], findings: Finding[]): Finding[] {
  const groups: Finding[][] = [];
  for (const [index, finding] of findings.entries()) {
    if (parts[index]?.isNested) groups.at(-1)?.push(finding);
    else groups.push([finding]);
  }
  return groups.map((group) => worstOf(group[0]?.text ?? '', group));
}

/** The folders outside the workspace that the user might give to the sandbox, so that the command can stay in it. */
function foldersNamed(parts: Part[], cwd: string, policy: Policy): string[] {
  const words = parts.flatMap(({ words, reads, writes }) => [...words.slice(1), ...reads, ...writes]);
  const names = words.flatMap((word) => expand(word, cwd) ?? []).flatMap(possiblePaths);
  const folders = names
    .map((name) => nearestRealPath(cwd, name))
    .map((path) => (isReadableFolder(path) ? path : dirname(path)));
  const isOffered = (folder: string): boolean =>
    isReadableFolder(folder) &&
    ![homedir(), policy.workspace, policy.home].some((wide) => isInside(folder, wide)) &&
    !/^\/(dev|proc|sys)\b/.test(folder) &&
    // The slash and name make a folder such as `.ssh` count as secret.
    placeConcern(`${folder}/_`, policy) === 'is outside the workspace';
  return [...new Set(folders)].filter(isOffered).slice(0, 3);
}
