import { lstatSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { clip, oneLine } from '#shared/format.ts';
import { nearestRealPath } from '../../platform/real-path.ts';
import { expandAll, possiblePaths } from '../../syntax/expand.ts';
import { bodyFor } from '../../syntax/loops.ts';
import { parseBash } from '../../syntax/parse-bash.ts';
import { type Loop, type Part, wordsOf } from '../../syntax/parts.ts';
import { isInside, isReadableFolder } from '../../workspace/paths.ts';
import type { AccessOf } from '../access.ts';
import { holdsSecrets, placeConcern } from '../places.ts';
import { isAllowed, ruleWords, withoutWrappers } from '../rules.ts';
import { configuresAgent, isSecretFile } from '../sensitive-paths.ts';
import { suggestRule } from '../suggest-rule.ts';
import type { Policy } from '../verdict.ts';
import { discardConcerns } from './discards.ts';
import { type Finding, worstOf } from './finding.ts';
import { printConcern } from './printed-files.ts';
import { isReading, readOnlyUse } from './read-only.ts';
import { readCmdlet } from './read-only-cmdlets.ts';

// Without the sandbox, a part runs only if it is understood: it is known to be read-only, or a rule covers it.

type Result = Omit<Finding, 'text'> & { movesTo?: string };

/** What the parts of one command line share. */
interface Judging {
  access: AccessOf<'command'>;
  policy: Policy;
  /** Every directory that the shell may have been in so far. */
  visited: Set<string>;
  /** How many more rounds of loops are followed. */
  budget: { rounds: number };
}

const maxDirectories = 16;
const maxRounds = 300;
const unknownFiles = 'Belay cannot tell which files it names.';

export function judgeUnconfined(parts: Part[], access: AccessOf<'command'>, policy: Policy): Promise<Finding[]> {
  return judgeParts(parts, { access, policy, visited: new Set([access.cwd]), budget: { rounds: maxRounds } });
}

/** Follows `cd`. Where it may have failed or been skipped, later parts are judged in every possible directory. */
async function judgeParts(parts: Part[], judging: Judging): Promise<Finding[]> {
  const findings: Finding[] = [];
  let directories = [...judging.visited];
  for (const [index, part] of parts.entries()) {
    if (part.after === ';' || part.after === '||') directories = [...judging.visited];
    const results: Result[] = [];
    const targets = new Set<string>();
    for (const directory of directories.slice(0, maxDirectories)) {
      const { movesTo, ...result } = await judgePart(part, directory, judging);
      results.push(result);
      // `cd link/..` goes by the name if it can, and otherwise by the link.
      if (movesTo) targets.add(resolve(directory, movesTo)).add(nearestRealPath(directory, movesTo));
    }
    if (!part.isNested) results.unshift(...(await judgeRedirects(part, directories, judging)));
    if (directories.length > maxDirectories) results.push(doubted('It changes directory too often to follow.'));
    findings.push(worstOf(part.text, results));

    if (targets.size === 0) continue;
    for (const target of targets) judging.visited.add(target);
    const hasMoved = (part.after === ';' || part.after === '&&') && parts[index + 1]?.after === '&&';
    directories = [...(hasMoved ? targets : judging.visited)];
  }
  return findings;
}

async function judgePart(part: Part, directory: string, judging: Judging): Promise<Result> {
  const { access, policy } = judging;
  if (part.loop) return judgeLoop(part.loop, directory, judging);
  if (part.unclear) {
    // It asks anyway, but the user should still see what is at risk in `git reset --hard $BASE`.
    const risks = await discardConcerns(wordsOf(part), directory, policy);
    return part.isNested ? { readOnly: risks.length === 0, risks } : { ...doubted(part.unclear), risks };
  }
  const written = expandAll(part.words, directory);
  if (!written) return doubted(unknownFiles);
  const words = access.shell === 'bash' ? withoutWrappers(written) : written;
  const [name] = words;
  const wrappers = written.slice(0, written.length - words.length).filter((word) => /^[a-z]+$/.test(word));
  const [redefined] = await access.redefined([
    ...wrappers,
    ...words.slice(0, 1),
    ...(part.helper ? [part.helper] : []),
  ]);
  if (redefined) return risky(`\`${redefined}\` has been redefined in this shell, by PATH, an alias or a function.`);

  // With its input redirected to /dev/null, ripgrep searches the folder after all.
  const isPiped = part.after === '|' && !part.text.includes('<');
  const isCmdlet = access.shell === 'powershell' && name !== 'git' && name !== 'rg';
  const use = !name ? { paths: [] } : isCmdlet ? readCmdlet(words, isPiped) : readOnlyUse(words);
  if (isReading(use)) {
    const risk =
      pathConcern(use.paths, directory, policy) ??
      (use.movesTo && pathConcern([resolve(directory, use.movesTo)], directory, policy)) ??
      (use.call && (await printConcern(use.call, directory, isPiped, policy)));
    // A wrapper goes round the shell function that keeps git from starting a repository's helpers.
    if (!risk && name === 'git' && wrappers.length > 0) return judgeByRules(part, undefined, policy);
    return { readOnly: true, risks: risk ? [risk] : [], movesTo: use.movesTo };
  }

  const discards = await discardConcerns(words, directory, policy);
  if (discards.length > 0) return { readOnly: false, risks: discards };
  const named = words.slice(1).flatMap(possiblePaths);
  const risk = pathConcern(['.', ...named], directory, policy) ?? configurationConcern(named);
  return risk ? risky(risk) : judgeByRules(part, use?.unknownFlag, policy);
}

/** The body is judged once for each value, as if it had been written out. */
async function judgeLoop(loop: Loop, directory: string, judging: Judging): Promise<Result> {
  const values = expandAll(loop.items, directory);
  if (!values || values.length > judging.budget.rounds) return doubted('The loop is too long to follow.');
  judging.budget.rounds -= values.length;
  const findings: Finding[] = [];
  for (const value of values) {
    const parts = await parseBash(bodyFor(loop, value));
    const visited = new Set([directory]);
    findings.push(...(parts ? await judgeParts(parts, { ...judging, visited }) : []));
    if (!parts || visited.size > 1) return doubted('Belay cannot follow this loop.');
  }
  return worstOf('', findings);
}

async function judgeRedirects({ reads, writes }: Part, directories: string[], judging: Judging): Promise<Result[]> {
  const { policy, visited } = judging;
  const results: Result[] = [];
  // A redirect after a group is opened before any `cd` inside it.
  for (const directory of new Set([...directories, ...visited])) {
    const [inputs, outputs] = [expandAll(reads, directory), expandAll(writes, directory)];
    if (!inputs || !outputs) return [doubted(unknownFiles)];
    const risk = pathConcern([...inputs, ...outputs], directory, policy) ?? configurationConcern(outputs);
    results.push({ readOnly: outputs.length === 0, risks: risk ? [risk] : [] });
    for (const name of outputs) {
      const lead = `It writes to ${clip(name, 200)}`;
      if (policy.mode !== 'edit' || judging.access.outside) results.push(doubted(`${lead}.`));
      // Later parts were judged by the files that are there now. These would change what a glob or a search finds.
      else if (/^-|ignore$/.test(basename(name))) results.push(doubted(`${lead}, which can change what commands do.`));
      else if (!risk && !(await canUndo(nearestRealPath(directory, name), policy))) {
        results.push(doubted(`${lead}, which cannot be undone.`));
      }
    }
  }
  return results;
}

async function canUndo(path: string, { workspace, coverage }: Policy): Promise<boolean> {
  const entry = isReadableFolder(dirname(path)) ? lstatSync(path, { throwIfNoEntry: false }) : undefined;
  // A link here is a dangling one, and like a hard link it may lead anywhere.
  if (entry && (!entry.isFile() || entry.nlink > 1)) return false;
  const covered = await coverage?.();
  return Boolean(covered?.isCovered && !covered.leftOut.some((left) => isInside(join(workspace, left.path), path)));
}

function judgeByRules(part: Part, unknownFlag: string | undefined, { mode, allow }: Policy): Result {
  const words = withoutWrappers(wordsOf(part));
  // Whoever allowed `git show` did not mean `git show --output=file`.
  const rules = allow.filter((rule) => !unknownFlag || !isReading(readOnlyUse(ruleWords(rule))));
  if (mode !== 'read-only' && (isAllowed(rules, words) || isAllowed(rules, wordsOf(part)))) {
    return { readOnly: false, risks: [], byRule: true };
  }
  const subject = oneLine(unknownFlag ? `${words[0]} … ${unknownFlag}` : part.text, 60);
  return { ...doubted(`\`${subject}\` is not known to be read-only.`), rule: suggestRule(words) };
}

function pathConcern(names: string[], directory: string, policy: Policy): string | undefined {
  for (const name of names.filter((path) => path !== '/dev/null')) {
    const concern = isSecretFile(name) ? holdsSecrets : placeConcern(nearestRealPath(directory, name), policy);
    if (concern) return `${clip(name === '.' ? directory : name, 200)} ${concern}.`;
  }
  return undefined;
}

function configurationConcern(names: string[]): string | undefined {
  const name = names.find(configuresAgent);
  return name && `${name} configures the agent.`;
}

function doubted(doubt: string): Result {
  return { readOnly: false, risks: [], doubt };
}

function risky(risk: string): Result {
  return { readOnly: false, risks: [risk] };
}
