import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { clip, oneLine } from '#shared/format.ts';
import { nearestRealPath } from '../../platform/real-path.ts';
import { expand, possiblePaths } from '../../syntax/expand.ts';
import { literal, type Part, type Word, wordsOf } from '../../syntax/parts.ts';
import { repositoryTop } from '../../workspace/dot-git.ts';
import { isReadableFolder } from '../../workspace/paths.ts';
import { belongsToGit, holdsSecrets, isSecret } from '../places.ts';
import { commandsWithin, isFlag, looseWords, programName, withoutWrappers } from '../rules.ts';
import { isGitInternal, isSecretFile } from '../sensitive-paths.ts';
import type { Policy } from '../verdict.ts';
import { discardConcerns, stashConcern } from './discards.ts';
import type { Finding } from './finding.ts';
import { gitWrite, gitWritesIn, opaquePartOf } from './git-writes.ts';
import { printConcern } from './printed-files.ts';
import { isReading, readOnlyUse } from './read-only.ts';

// In the sandbox a command need not be understood. It is searched for the few things that the sandbox cannot prevent.

const maxDirectories = 16;
/** They tell of a file without opening it. */
const showsNoContent = /^(ls|stat|test|git (check-ignore|ls-files|status)) /;

export async function judgeConfined(parts: Part[], cwd: string, policy: Policy): Promise<Finding[]> {
  const directories = new Set([cwd]);
  const commands = parts.map(wordsOf);
  const isGitOpen = commands.some(gitWrite);
  const findings: Finding[] = [];
  for (const [index, part] of parts.entries()) {
    const words = wordsOf(part);
    const [losses, exposures] = [new Set<string>(), new Set<string>()];
    for (const directory of [...directories].slice(-maxDirectories)) {
      for (const loss of await discardConcerns(words, directory, policy, { canUndo: true })) losses.add(loss);
      const popped = await stashConcern(words, commands.slice(0, index), directory, policy);
      if (popped) losses.add(popped);
      const harm = isGitOpen && harmToGit(part, directory);
      if (harm) losses.add(harm);
      const exposure = await exposureOf(part, directory, policy);
      if (exposure) exposures.add(exposure);
      const [target] = /^(cd|pushd)$/.test(words[0] ?? '') ? expanded(part.words.slice(1).slice(-1), directory) : [];
      if (target && isReadableFolder(nearestRealPath(directory, target)))
        directories.add(nearestRealPath(directory, target));
    }
    findings.push({ text: part.text, readOnly: losses.size === 0, risks: [...losses, ...exposures] });
  }
  return findings;
}

/** `.git` is open to a whole line in which git writes. So a script has no place in it, once there is history to lose. */
export async function whyGitMustRunAlone(command: string, policy: Policy): Promise<string | undefined> {
  const opaque = (await gitWritesIn(command)).length > 0 && (await opaquePartOf(command));
  if (!opaque) return undefined;
  if (!repositoryTop(policy.workspace)) {
    const coverage = await policy.coverage?.();
    if (coverage?.isCovered && !coverage.leftOut.some(({ reason }) => reason === 'repository')) return undefined;
  }
  return `Nothing was run. The sandbox opens .git to a whole command in which git writes, so \`${oneLine(opaque, 80)}\` cannot be part of it. Send that and the git commands as separate calls. They need no approval.`;
}

async function exposureOf(part: Part, directory: string, policy: Policy): Promise<string | undefined> {
  const words = withoutWrappers(expanded(part.words, directory));
  const use = part.unclear ? undefined : readOnlyUse(words);
  // `process.env` and `.key` are more often code than files, so an argument counts only if there is such a file.
  const isFile = (name: string): boolean =>
    /^\.env\b\S*$/.test(basename(name)) || existsSync(nearestRealPath(directory, name));
  const opened = isReading(use) ? use.paths : mentions(part, directory).filter(isFile);
  const files = [
    ...expanded([...part.reads, ...part.writes], directory),
    ...(!part.unclear && showsNoContent.test(words.join(' ')) ? [] : opened),
  ];
  const secret = files.find((name) => isSecretFile(name) || isSecret(nearestRealPath(directory, name), policy));
  if (secret) return `${clip(secret, 200)} ${holdsSecrets}.`;
  // Git prints from history and from the rest of the repository, whose secrets Belay has not learnt.
  const call = isReading(use) && words[0] === 'git' && use.call;
  return call ? printConcern(call, directory, false, policy) : undefined;
}

/** Beside a git command that writes, `.git` is open to the whole line. */
function harmToGit(part: Part, directory: string): string | undefined {
  const words = expanded(part.words, directory);
  const isHarmless = programName(words[0]) === 'git' || isReading(readOnlyUse(words));
  const names = [...expanded(part.writes, directory), ...(isHarmless ? [] : mentions(part, directory))];
  const own = names.find(
    (name) => isGitInternal(name) && existsSync(nearestRealPath(directory, name).replace(/(?<=\.git).*/, '')),
  );
  if (own) return `${clip(own, 200)} ${belongsToGit}.`;
  const removed = commandsWithin(words).flatMap(([name, ...args]) => (programName(name) === 'rm' ? args : []));
  const repository = removed.find(
    (name) => !isFlag(name) && existsSync(join(nearestRealPath(directory, name), '.git')),
  );
  return repository && `It deletes the repository in ${clip(repository, 200)}.`;
}

/** All in a part that might be a file's name, also in a loop's list or the script of `sh -c`. */
function mentions(part: Part, directory: string): string[] {
  const loose = [
    ...commandsWithin(wordsOf(part))
      .slice(1)
      .map(([word = '']) => word),
    ...looseWords(part.code ?? ''),
  ];
  // A lone `*` in such text is as likely to multiply.
  const guessed = [...new Set(loose)].map((text) => (/\w/.test(text) ? { text, bare: text } : literal(text)));
  return expanded([...part.words.slice(1), ...guessed], directory).flatMap(possiblePaths);
}

function expanded(words: Word[], directory: string): string[] {
  return words.flatMap((word) => expand(word, directory) ?? word.text);
}
