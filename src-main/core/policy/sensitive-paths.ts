// Case is ignored throughout, because the usual file systems of macOS and Windows ignore it.

/** Files that hold credentials. They cover templates such as `.env.example` too, which `isSecretFile` lets through. */
const secretFileGlobs = [
  ...'.env .env.* .env-* .env_* *.env .envrc .envrc.* .dev.vars .dev.vars.* *.tfvars *.tfstate *.tfstate.backup'.split(
    ' ',
  ),
  ...'*.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx'.split(' '),
  ...['rsa', 'dsa', 'ecdsa', 'ed25519'].flatMap((kind) => ['', '_*', '-*', '.*'].map((end) => `id_${kind}${end}`)),
  ...'.netrc _netrc .npmrc .pypirc .pgpass .htpasswd .git-credentials .vault-token'.split(' '),
  ...'credentials.json secrets.json secrets.yaml secrets.yml secrets.toml'.split(' '),
  ...'**/.ssh/** **/.gnupg/** **/.aws/credentials **/.kube/config **/.docker/config.json'.split(' '),
];

const secretFile = new RegExp(`(^|/)(${secretFileGlobs.map(globSource).join('|')})$`, 'i');
/** `.env.example`, `.env-sample`, `example.env`, and the public half of a key. */
const harmless =
  /[._-](example|sample|template|tmpl|dist|defaults)([.][^/]*)?$|(^|\/)(example|sample|template)[.]env$|[.]pub$/i;
/** What editors and people add to the name of a copy: `.env~`, `key.pem.bak`, `.npmrc.1`, `.env copy`, `#.env#`. */
const copySuffix = /(~|#|[._-](bak|backup|old|orig|save|tmp|sw[op]|\d+)| copy( \d+)?| \(\d+\))+$/i;

export function isSecretFile(path: string): boolean {
  const name = normalised(path);
  const original = name.replace(copySuffix, '').replace(/(^|\/)(#|[.](?=[.]\w))/, '$1');
  return (secretFile.test(name) || secretFile.test(original)) && !harmless.test(original);
}

export function isTemplate(path: string): boolean {
  return harmless.test(normalised(path));
}

/** Whether `path` is a `.git` or lies in one. Hooks and settings there run code, and undo never touches them. */
export function isGitInternal(path: string): boolean {
  return /(^|\/)[.]git(\/|$)/i.test(normalised(path));
}

/** Files that decide what the agent is told or what it starts. `path` is relative to the workspace. */
export function configuresAgent(path: string): boolean {
  return /(^|\/)([.]mcp[.]json$|[.](belay|\w+\/skills)(\/|$))/i.test(normalised(path));
}

/** Windows takes either slash, and drops the dots and spaces that end a name. */
function normalised(path: string): string {
  return path.replaceAll('\\', '/').replace(/(?<=[^./ ])[. ]+(?=\/|$)/g, '');
}

function globSource(glob: string): string {
  return glob.replace(/^\*\*\/|\*\*|[*.]/g, (token) => ({ '**': '.+', '*': '[^/]*', '.': '[.]' })[token] ?? '');
}
