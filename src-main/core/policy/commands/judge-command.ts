import { resolve } from 'node:path';
import { clip, oneLine } from '#shared/format.ts';
import type { Access } from '../access.ts';
import { denyingRule, isAllowed, looseWords, ruleWords, runsProjectCode, suggestRule } from '../rules.ts';
import { configuresAgent, isSecretFile } from '../sensitive-paths.ts';
import { denied, type Policy, refusedAsReadOnly, run, stopConcern, type Verdict } from '../verdict.ts';
import { discardConcerns } from './discards.ts';
import { parseBash } from './parse-bash.ts';
import { expand, type Part } from './parts.ts';
import { holdsSecrets, placeConcern, realPath } from './places.ts';
import { parsePowerShell, readCmdlet } from './powershell.ts';
import { printConcern } from './printed-files.ts';
import { type Reading, readOnlyUse } from './read-only.ts';

type Command = Extract<Access, { kind: 'command' }>;

interface Finding {
  readOnly: boolean;
  /** Why it cannot run without asking. */
  concern?: string;
  /** The rule that would settle the concern. */
  rule?: string;
  movesTo?: string;
}

interface Scene {
  shell: Command['shell'];
  policy: Policy;
  redefined: string[];
  /** Every directory that the shell may have been in so far. */
  visited: Set<string>;
}

const maxDirectories = 16;
const noSandbox = 'There is no sandbox: allowing this allows any code that the agent wrote in the project.';

export async function judgeCommand(access: Command, policy: Policy): Promise<Verdict> {
  const { command, shell, cwd } = access;
  const parsed = shell === 'bash' ? await parseBash(command) : parsePowerShell(command);
  for (const words of parsed?.map(wordsOf) ?? [['sh', ...looseWords(command)]]) {
    const rule = denyingRule(policy.deny, words);
    if (rule) return denied(rule);
  }
  if (policy.mode === 'full') return run;

  const unclear = 'Belay cannot read this command with certainty.';
  const parts = parsed ?? [{ text: command, after: ';', words: [], reads: [], writes: [], unclear }];
  const redefined = await access.redefined([...new Set(parts.flatMap((part) => wordsOf(part).slice(0, 1)))]);
  const findings = await judgeParts(parts, { shell, policy, redefined, visited: new Set([cwd]) });
  const stopped = policy.mode === 'read-only' ? (access.stops?.() ?? []) : [];
  if (stopped.length > 0) findings.unshift({ text: 'reset', readOnly: true, concern: stopConcern(stopped) });
  const open = findings.filter(({ concern }) => concern);
  if (open.length === 0) return { kind: 'run', unprompted: findings.every(({ readOnly }) => readOnly) };

  const changing = open.find(({ readOnly }) => !readOnly);
  if (policy.mode === 'read-only' && changing) {
    return refusedAsReadOnly(`\`${oneLine(changing.text, 80)}\` was not run. ${changing.concern}`);
  }
  const reasons = [...new Set(open.map(({ concern }) => concern))].slice(0, 3);
  if (!parsed || parts.some((part, index) => findings[index]?.concern && runsProjectCode(wordsOf(part)))) {
    reasons.push(noSandbox);
  }
  const rules = open.flatMap(({ rule }) => rule ?? []);
  return {
    kind: 'ask',
    reason: reasons.join(' '),
    preview: { kind: 'command', command, cwd, parts: findings.map(({ text, concern }) => ({ text, concern })) },
    // "Always" is offered only when it would keep this very command from asking again.
    rules: rules.length === open.length ? [...new Set(rules)] : [],
  };
}

/** The programs of a command line that a rule has to cover before text is typed into it. */
export async function programsOf(command: string): Promise<string[][]> {
  const parts = (await parseBash(command)) ?? [];
  if (parts.some(({ unclear, writes }) => unclear || writes.length > 0)) return [];
  return parts.map(wordsOf).filter((words) => !isReading(readOnlyUse(words)));
}

/** Follows `cd`. Where it may have failed or been skipped, later parts are judged in every possible directory. */
async function judgeParts(parts: Part[], scene: Scene): Promise<(Finding & { text: string })[]> {
  const results = [];
  let directories = [...scene.visited];
  for (const [index, part] of parts.entries()) {
    if (part.after === ';' || part.after === '||') directories = [...scene.visited];
    const findings: Finding[] = [];
    const targets = new Set<string>();
    for (const directory of directories.slice(0, maxDirectories)) {
      const finding = await judgePart(part, directory, scene);
      findings.push(finding);
      // `cd link/..` goes by the name if it can, and otherwise by the link.
      if (finding.movesTo) targets.add(resolve(directory, finding.movesTo)).add(realPath(directory, finding.movesTo));
    }
    if (directories.length > maxDirectories) findings.push(unsafe('It changes directory too often to follow.'));
    const worst = findings.find(({ concern, rule }) => concern && !rule) ?? findings.find(({ concern }) => concern);
    // Each possible directory may have other files at risk.
    const concerns = new Set(findings.flatMap(({ concern, rule }) => (concern && !rule ? concern : [])));
    const concern = [...concerns].join(' ') || worst?.concern;
    results.push({ ...worst, concern, text: part.text, readOnly: findings.every(({ readOnly }) => readOnly) });

    if (targets.size === 0) continue;
    for (const target of targets) scene.visited.add(target);
    const hasMoved = (part.after === ';' || part.after === '&&') && parts[index + 1]?.after === '&&';
    directories = [...(hasMoved ? targets : scene.visited)];
  }
  return results;
}

async function judgePart(part: Part, directory: string, scene: Scene): Promise<Finding> {
  const { policy } = scene;
  const [written] = part.writes;
  const opaque = part.unclear ?? (written && `It writes to ${clip(written.text, 200)}, which cannot be undone.`);
  // It asks anyway, but the user should still see what is at risk in `git reset --hard $BASE`.
  if (opaque) return unsafe([opaque, ...(await discardConcerns(wordsOf(part), directory, policy))].join(' '));
  const [words, inputs] = [part.words, part.reads].map((list) => {
    const expanded = list.map((word) => expand(word, directory));
    return expanded.every((texts) => texts !== undefined) ? expanded.flat() : undefined;
  });
  if (!words || !inputs) return unsafe('Belay cannot tell which files it names.');
  const [name] = words;
  if (name && scene.redefined.includes(name)) {
    return unsafe(`\`${name}\` has been redefined in this shell, by PATH, an alias or a function.`);
  }
  // A redirect after a group is opened before any `cd` inside it.
  const inputConcern = [...scene.visited].map((from) => pathConcern(inputs, from, policy)).find(Boolean);

  // With its input redirected to /dev/null, ripgrep searches the folder after all.
  const isPiped = part.after === '|' && !part.text.includes('<');
  const isCmdlet = scene.shell === 'powershell' && name !== 'git' && name !== 'rg';
  const use = !name ? { paths: [] } : isCmdlet ? readCmdlet(words, isPiped) : readOnlyUse(words);
  if (isReading(use)) {
    const concern =
      inputConcern ??
      pathConcern(use.paths, directory, policy) ??
      (use.movesTo && pathConcern([resolve(directory, use.movesTo)], directory, policy)) ??
      (use.call && (await printConcern(use.call, directory, isPiped, policy)));
    return { readOnly: true, concern, movesTo: use.movesTo };
  }

  const named = words.slice(1).flatMap(possiblePaths);
  const configuration = named.find(configuresAgent);
  const discards = await discardConcerns(words, directory, policy);
  let concern = discards.join(' ') || (inputConcern ?? pathConcern(['.', ...named], directory, policy));
  concern ??= configuration && `${configuration} configures the agent.`;
  return concern ? unsafe(concern) : judgeByRules(part, use?.unknownFlag, policy);
}

function judgeByRules(part: Part, unknownFlag: string | undefined, { mode, allow }: Policy): Finding {
  const words = wordsOf(part);
  // Whoever allowed `git show` did not mean `git show --output=file`.
  const rules = allow.filter((rule) => !unknownFlag || !isReading(readOnlyUse(ruleWords(rule))));
  if (mode !== 'read-only' && isAllowed(rules, words)) return { readOnly: false };
  const subject = oneLine(unknownFlag ? `${words[0]} … ${unknownFlag}` : words.join(' '), 60);
  return {
    ...unsafe(`\`${subject}\` is not known to be read-only.`),
    rule: suggestRule(words, { whole: unknownFlag !== undefined }),
  };
}

function pathConcern(names: string[], directory: string, policy: Policy): string | undefined {
  for (const name of names.filter((path) => path !== '/dev/null')) {
    const concern = isSecretFile(name) ? holdsSecrets : placeConcern(realPath(directory, name), policy);
    if (concern) return `${clip(name === '.' ? directory : name, 200)} ${concern}.`;
  }
  return undefined;
}

/** For a program that Belay does not know, any argument may be a path: alone, or as in `--in=x`, `-ox`, `@x`, `rev:x`. */
function possiblePaths(word: string): string[] {
  if (/^(?!file:)[a-z+]{2,}:\/\//i.test(word)) return [];
  return [...new Set([word, word.replace(/^-\w/, ''), word.replace(/^.*([=@]|(?<!\b[a-z]):)/is, '')])];
}

function isReading(use: ReturnType<typeof readOnlyUse>): use is Reading {
  return use !== undefined && 'paths' in use;
}

function unsafe(concern: string): Finding {
  return { readOnly: false, concern };
}

function wordsOf({ words }: Part): string[] {
  return words.map(({ text }) => text);
}
