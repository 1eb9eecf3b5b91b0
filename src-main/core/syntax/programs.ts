import { posix } from 'node:path';

// Which program a command's words start, and what they ask of it.

/** What only starts another program. Each is followed by a space and that program. */
const wrappers = [
  // npx -y, sudo -E, c8
  /(npx|bunx|uvx|env|cross-env|sudo|time|nice|nohup|stdbuf|xargs|exec|xvfb-run|c8|nyc|dotenv)( -\S*)*/,
  // pnpm exec, uv run --frozen, conda run -n dev, nix develop -c
  /(npm|pnpm|yarn|bundle|mise|asdf) (exec|dlx)( -\S*)*/,
  /(uv|poetry|pipenv|pdm|hatch|pixi|rye|conda|mamba|micromamba|doppler|op) run( (-n|--with|--extra|--group) \S+| -\S*)*/,
  /nix develop( \S+)*? (-c|--command)/,
  // docker compose -f ci.yml run --rm -e CI=1 web, podman exec -it web, kubectl exec pod --
  /(docker|podman)([ -]compose( (-[fp]|--profile) \S+| --\S+)*)? (run|exec)( (-[evwup]|--(env|env-file|volume|mount|workdir|user|name|network|platform)) \S+| -\S+)* \w\S*/,
  /kubectl exec( \S+)*? --/,
  // timeout 60, python3 -W error -m, CI=1
  /timeout( -\S+)* \S+/,
  /(python[\d.]*|py|coverage run)( -[WX] \S+| -[^m ]\S*)* -m/,
  /\w+=\S*/,
];
const wrapper = new RegExp(`^([^\\s=]*/)?(${wrappers.map(({ source }) => source).join('|')}) `);
/** Options whose value could be taken for a subcommand, as in `npm --prefix test install`. */
const takesValue = /^(--prefix|--workspace|--filter|--cwd|--dir|-w|-C|-F|-f|-j|-r|--import|--require)$/;
const installers = /^(npm|pnpm|yarn|bun|uv|pip[\d.]*|poetry|pdm|pipenv|bundle|composer|cargo|go)$/;
const installActions =
  /^(i|install|ci|add|remove|rm|un|uninstall|up|update|upgrade|dedupe|prune|rebuild|link|unlink|patch-commit|approve-builds|sync|lock|venv|fetch|get|tidy|download|require)$/;

/** More generous than the approval rules, since it decides no approval. */
export function innerCommand(words: string[]): string[] {
  const prefix = wrapper.exec(words.map((word) => word.replace(/\s/g, '_')).join(' '))?.[0];
  return prefix ? innerCommand(words.slice(prefix.split(' ').length - 1)) : words;
}

/** Whether these words have a package manager add, remove or update the project's packages. */
export function installsPackages(wrapped: string[]): boolean {
  const [path = '', ...args] = innerCommand(wrapped);
  const [action] = operandsIn(args).filter((word) => word !== 'pip' && word !== 'mod');
  if (stemOf(path) === 'yarn' && action === undefined) return true;
  return installers.test(stemOf(path)) && installActions.test(action ?? '');
}

export function operandsIn(args: string[]): string[] {
  return args.filter((arg, index) => !/^[-+]/.test(arg) && !takesValue.test(args[index - 1] ?? ''));
}

export function stemOf(path: string): string {
  return posix
    .basename(path.replaceAll('\\', '/'))
    .replace(/\.(sh|bash|[cm]?[jt]s|py|rb|php|pl|ps1|cmd|bat|exe)$/i, '');
}
