import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';

// Which text is a secret, and where secrets stand in variables, addresses and files.

/** A secret that is too short to mask by itself is masked where it stands between `before` and `after`. */
export interface FoundSecret {
  value: string;
  before?: string;
  after?: string;
}

/** Shorter values, such as "password" or "true", would mask ordinary text. */
export const minSecretLength = 12;
/** `GITHUB_TOKEN`, `x-api-key` or `MYSQL_PWD`, but not `KEYBOARD`, `PATH` or `PWD`. */
const secretName =
  /(^|[_-])(api_?key|key|token|secret|password|passwd|passphrase|pass|pat|credentials?|authorization|cookie)($|[_-])|[_-](pwd?|auth|salt)$/i;
/** `DB_PASSWORD` and `API_KEY` hold a secret whatever their value. `SONAR_PROJECT_KEY` and `SECRET_NAME` may not. */
const surelySecretName =
  /(pass(word|wd|phrase)?|pwd?|secret|token|pat|credentials?|authorization|cookie|(api|access|secret|private|signing|encryption|master|licen[sc]e|auth)[_-]?key)$/i;
/** Names whose last word says that the value only identifies something, such as `DB_PASSWORD_FILE` or `GIT_SHA`. */
const identifyingName =
  /(key|name|id|type|file|path|dir|prefix|header|alias|provider|store|helper|region|auth|sha|commit|version|model|host|bucket|image|ur[il]|email|domain|issuer|audience)$/i;
/** What templates and local set-ups hold in place of a secret. It is all over a project's docs and tests. */
const placeholder =
  /^(postgres|mysql|redis|root|admin|guest|user|test|dev|pass(word)?|secret|token|example|none|null|true|false|x+|\*+|<.*>|\$\{.*\}|\$[A-Z_]+|(your|change|replace)[-_ a-z]*)$/i;

export function isSecretName(name: string): boolean {
  return secretName.test(name.replace(/([a-z])([A-Z])/g, '$1_$2')) || /(PASSWORD|TOKEN|SECRET)$/.test(name);
}

/** `payment-service` or `com.acme:billing-v2`, but not `sk-live-abc` or `x7Kq92LmPz04`. */
function isOrdinaryWords(value: string): boolean {
  return isWords(value) && !/(^|[\W_])(sk|pk|rk)[_-]|secret|pass|token|key/i.test(value);
}

function isWords(value: string): boolean {
  const words = value.replace(/([a-z])([A-Z][a-z]{2})/g, '$1 $2').split(/[-_./: ]+/);
  const isWord = (word: string): boolean => /^([A-Z]?[a-z]{1,14}|[A-Z]{1,14})?\d{0,2}$/.test(word);
  return words.every(isWord);
}

/** The stretches such as `x7Kq92LmPz04`, which nobody would type by chance. */
function randomRuns(text: string): string[] {
  return (text.match(/[a-z\d]{12,}/gi) ?? []).filter(
    (run) => /\d[a-zA-Z]|[a-z][A-Z]/.test(run) && !isOrdinaryWords(run),
  );
}

/** The secrets of an environment variable, a header or a setting. */
export function secretsInVariable(name: string, value: string): FoundSecret[] {
  const found = secretsInAddresses(value);
  // SSH_KEY=/home/me/.ssh/id says where a secret is, and is none itself.
  if (!isSecretName(name) || (isAbsolute(value) && existsSync(value))) return found;
  // AUTH_TOKEN_URL=https://example.com/oauth/token
  const isPlain = isOrdinaryWords(value) || (/^https?:\/\/[^@?]*$/.test(value) && randomRuns(value).length === 0);
  if (identifyingName.test(name) && !surelySecretName.test(name) && isPlain) return found;
  const secret = value.replace(/^(Bearer|Basic|Token) /i, '');
  const isShort = secret.length < minSecretLength;
  if (isShort && (!surelySecretName.test(name) || secret.length < 4 || placeholder.test(secret))) return found;
  return [...found, { value: secret, before: isShort ? `${name}=` : '' }];
}

/** The passwords and tokens in `postgres://me:pw@db`, `https://TOKEN@host`, `…?token=x` and `Server=db;Password=x`. */
export function secretsInAddresses(text: string): FoundSecret[] {
  const found: FoundSecret[] = [];
  for (const [, user = '', password] of text.matchAll(/:\/\/([^\s/:@"']*)(?::([^\s/"']{1,4000}))?@/g)) {
    if (randomRuns(user).length > 0 || (!password && user.length >= 20)) found.push({ value: user });
    if (!password || password === user || password === 'x-oauth-basic' || placeholder.test(password)) continue;
    // A program may print the password by itself, and decoded.
    const decoded = new URLSearchParams(`=${password.replace(/[+&]/g, encodeURIComponent)}`).get('') ?? '';
    found.push({ value: password, before: ':', after: '@' }, { value: password }, { value: decoded });
  }
  for (const [, before, value = ''] of text.matchAll(
    /[?&;](\w*(?:password|pwd|token|secret|key|sig)=)([^\s&;"']{4,4000})/gi,
  )) {
    if (!placeholder.test(value) && (/^p/i.test(before ?? '') || !isOrdinaryWords(value)))
      found.push({ value, before }, { value });
  }
  return found;
}

/** `A=b`, `export A="b"`, `"a": "b"`, `a: b` and `a = 'b'`. Only the name is consumed, so a value may hold another. */
const setting =
  /(?<![\w.-])([\w.-]{1,100})(["']?[ \t]*[=:][ \t]*)(?="((?:\\.|[^"\\]){0,9999})"|'([^']{0,9999})'|(\S.{0,9999}))/g;
/** The body of a private key, as it is or inside a JSON string. */
const privateKey = /-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.*?)-----END/gs;
const pemBlock = /-----BEGIN .*?-----END[A-Z ]*-----/gs;
/** A password in `.netrc` or `.pgpass`, and a line that is one token, as in `master.key`. */
const barePassword =
  /(?<=(?:^|\s)password[ \t]+)[^\s=:]\S*|(?<=^(?:[^:\s]+:)[\d*]+:(?:[^:\s]+:){2})\S+|^[\w+/.-]{20,}=*$/gm;

/**
 * The secrets in a secret file. Its other settings, such as a port or a host, are ordinary text. With `isOld`, plain
 * words such as `test-api-key` are masked only beside their name, as git prints them: they are all over a project long
 * after the file has gone.
 */
export function secretsInFile(text: string, { isOld = false } = {}): FoundSecret[] {
  const keyLines = [...text.matchAll(privateKey)].flatMap(([, body = '']) => body.split(/(?:\s|\\[nr])+/));
  const rest = text.replace(pemBlock, '');
  const found = [...keyLines, ...(rest.match(barePassword) ?? []).filter((value) => !isOrdinaryWords(value))].map(
    (value): FoundSecret => ({ value }),
  );
  for (const [, name = '', sign, double, single, plain] of rest.matchAll(setting)) {
    const value = double ?? single ?? plain?.replace(/\s+#.*/, '').trim() ?? '';
    if (placeholder.test(value)) continue;
    const before = name + sign + (plain ? '' : double === undefined ? "'" : '"');
    found.push(
      ...secretsInVariable(name, value).flatMap((one) => (one.before === `${name}=` ? [one, { ...one, before }] : one)),
    );
    if (isOld && isWords(value) && found.some((one) => one.value === value)) found.push({ value, before });
    // Here a name proves nothing: `STRIPE=sk_live_…` and a webhook's address are secrets too.
    if (/^https?:\/\//.test(value))
      found.push(...randomRuns(value.replace(/^.*?\/\/[^/]*/, '')).map((run) => ({ value: run })));
    else if (
      !identifyingName.test(name) &&
      !/\s|\/\//.test(value) &&
      !isAbsolute(value) &&
      randomRuns(value).length > 0
    )
      found.push({ value });
  }
  found.push(...secretsInAddresses(rest));
  const placed = new Set(found.flatMap(({ value, before }) => (isOld && before && isWords(value) ? value : [])));
  return found.filter(({ value, before }) => before || !placed.has(value));
}
