// Case is ignored throughout, because the usual file systems of macOS and Windows ignore it.

/** Files that hold credentials. They cover templates such as `.env.example` too, which `isSecretFile` lets through. */
const secretFileGlobs = [
  ...'.env .env.* *.env .envrc .dev.vars *.tfvars *.tfstate *.tfstate.backup'.split(' '),
  ...'*.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx id_rsa id_dsa id_ecdsa id_ed25519'.split(' '),
  ...'.netrc _netrc .npmrc .pypirc .pgpass .htpasswd .git-credentials .vault-token'.split(' '),
  ...'credentials.json secrets.json secrets.yaml secrets.yml secrets.toml'.split(' '),
  ...'**/.ssh/** **/.gnupg/** **/.aws/credentials **/.kube/config **/.docker/config.json'.split(' '),
];

const secretFile = new RegExp(`(^|/)(${secretFileGlobs.map(globSource).join('|')})$`, 'i');
const template = /[.](example|sample|template|tmpl|dist|defaults)([.][^/]*)?$|(^|\/)(example|sample|template)[.]env$/i;

export function isSecretFile(path: string): boolean {
  const name = normalised(path);
  return secretFile.test(name) && !template.test(name);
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
