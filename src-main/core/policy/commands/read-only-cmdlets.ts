import type { Reading } from './read-only.ts';

/** Each cmdlet with its aliases, and the parameters that it may have. */
const cmdlets: Record<string, string> = {
  'get-childitem gci ls dir': '-path -literalpath -recurse -depth -name -file -directory -force -filter',
  'get-content gc cat type': '-path -literalpath -totalcount -head -tail -raw',
  'select-string sls': '-path -literalpath -pattern -simplematch -casesensitive',
  'set-location cd': '-path -literalpath',
  'test-path': '-path -literalpath',
  'get-location pwd': '',
  'select-object select': '-first -last -skip -unique',
  'measure-object measure': '-line -word -character',
  'write-output echo': '',
};

export function readCmdlet([name = '', ...args]: string[], isPiped: boolean): Reading | undefined {
  const entry = Object.entries(cmdlets).find(([names]) => names.split(' ').includes(name.toLowerCase()));
  if (!entry) return undefined;
  const [names, parameters] = entry;
  const flags = args.filter((arg) => arg.startsWith('-'));
  const paths = args.filter((arg) => !arg.startsWith('-'));
  if (!flags.every((flag) => parameters.split(' ').includes(flag.toLowerCase()))) return undefined;
  // `env:` and the like are drives too, and cmdlets expand a tilde even in quotes.
  if (paths.some((path) => /^~|:/.test(path.replace(/^[a-z]:[\\/]/i, '')))) return undefined;
  // Files that come from a wildcard or a pipe are not known.
  const showsContent = /^(get-content|select-string)/.test(names);
  if (showsContent && (isPiped || paths.some((path) => /[*?[]/.test(path)))) return undefined;
  if (!names.startsWith('set-location')) return { paths: ['.', ...paths] };
  return paths.length === 1 && !isPiped && !/[*?[]/.test(paths.join()) ? { paths, movesTo: paths[0] } : undefined;
}
