import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';

// Written in two parts so that Belay can edit its own source.
export const mask = `[secret${' '}masked by Belay]`;

/** Shorter values, such as "password" or "true", would mask ordinary text. */
const minSecretLength = 12;
/** `GITHUB_TOKEN`, `x-api-key` or `DB_PASS`, but not `KEYBOARD` or `PATH`. */
const secretName =
  /(^|[_-])(api_?key|key|token|secret|password|passwd|pass|pat|credentials?|authorization|cookie)($|[_-])/i;

export function isSecretName(name: string): boolean {
  return secretName.test(name.replace(/([a-z])([A-Z])/g, '$1_$2')) || /(PASSWORD|TOKEN|SECRET)$/.test(name);
}

/** `DB_PASSWORD` and `API_KEY` hold a secret whatever their value. `SONAR_PROJECT_KEY` and `SECRET_NAME` may not. */
const surelySecretName =
  /(pass(word|wd|phrase)?|secret|token|pat|credentials?|authorization|cookie|(api|access|secret|private|signing|encryption|master|licen[sc]e|auth)[_-]?key)$/i;
/** Names whose last word says that the value only identifies a secret, such as `DB_PASSWORD_FILE`. */
const identifyingName = /(key|name|id|type|file|path|dir|prefix|header|alias|provider|store|helper|region)$/i;

/** `payment-service` or `com.acme:billing-v2`, but not `sk-live-abc` or `x7Kq92LmPz04`. */
function isOrdinaryWords(value: string): boolean {
  const words = value.replace(/([a-z])([A-Z][a-z]{2})/g, '$1 $2').split(/[-_./: ]+/);
  const isWord = (word: string): boolean => /^([A-Z]?[a-z]{1,14}|[A-Z]{1,14})?\d{0,2}$/.test(word);
  return words.every(isWord) && !/(^|[\W_])(sk|pk|rk)[_-]|secret|pass|token|key/i.test(value);
}

/** The fields of an event that hold an id, a path, a hash or one of Belay's own words. A mask would break them. */
const structuralField =
  /^(id|\w+_id|from_session|continues|kind|tool|status|topic|mode|workspace|project|root|cwd|path|instruction_files|command_files|files|artifact|request|checkpoint|full_output|kept_as|hash|before|after|digest|fingerprint)$/;
/** The fields whose keys a model or a server chose, so that all beneath them is text. */
const freeFormField = /^(arguments|echo|usage|schema)$/;

/** Masks text that arrives in pieces, where a secret may straddle two of them. */
export interface MaskingStream {
  push(piece: string): string;
  end(): string;
}

/** The credentials that Belay knows of. Text passes through here before it is logged, indexed, shown or sent. */
export class Secrets {
  /** Longest first, so that a secret which contains another is masked whole. */
  #values: string[] = [];

  add(value: string): void {
    const secret = value.trim();
    if (secret.length < minSecretLength) return;
    // Terminals and numbered listings take a value of several lines apart, and a program may print it inside JSON.
    const lines = secret
      .split(/\s*\n\s*/)
      .filter((line) => line.length >= minSecretLength && !line.startsWith('-----'));
    const forms = [secret, ...lines, JSON.stringify(secret).slice(1, -1)];
    this.#values = [...new Set([...this.#values, ...forms])].sort((a, b) => b.length - a.length);
  }

  /** Adds the secret-named ones among environment variables or HTTP headers. */
  addNamed(values: Record<string, string | undefined>): void {
    for (const [name, value] of Object.entries(values)) {
      if (!value || !isSecretName(name)) continue;
      // SSH_KEY=/home/me/.ssh/id says where a secret is, and is none itself.
      if (isAbsolute(value) && existsSync(value)) continue;
      if (identifyingName.test(name) && !surelySecretName.test(name) && isOrdinaryWords(value)) continue;
      this.add(value.replace(/^(Bearer|Basic|Token) /i, ''));
    }
  }

  redact(text: string): string {
    return this.#values.reduce((masked, secret) => masked.replaceAll(secret, mask), text);
  }

  /** JSON in which every string is masked and well formed. */
  stringify(value: unknown): string {
    return JSON.stringify(value, (_key, item) => (typeof item === 'string' ? this.redact(item).toWellFormed() : item));
  }

  /** An event as JSON, with its text masked and its ids, paths and hashes as they are. */
  stringifyEvent(event: object): string {
    const masked = (value: unknown, field: string): unknown => {
      if (typeof value === 'string') return (structuralField.test(field) ? value : this.redact(value)).toWellFormed();
      if (typeof value !== 'object' || value === null) return value;
      if (freeFormField.test(field)) return JSON.parse(this.stringify(value));
      if (Array.isArray(value)) return value.map((item) => masked(item, field));
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, masked(item, key)]));
    };
    return JSON.stringify(masked(event, ''));
  }

  stream(): MaskingStream {
    let held = '';
    return {
      push: (piece) => {
        const text = held + piece;
        const cut = this.#safeLength(text);
        held = text.slice(cut);
        return this.redact(text.slice(0, cut));
      },
      end: () => {
        const rest = held;
        held = '';
        return this.redact(rest);
      },
    };
  }

  /** How much of `text` can be let go without cutting through what is, or may yet become, a secret. */
  #safeLength(text: string): number {
    const reach = this.#values[0]?.length ?? 0;
    let cut = text.length;
    for (let start = cut - 1; start >= 0 && start > cut - reach; start--) {
      const crossesCut = (secret: string): boolean =>
        secret[0] === text[start] &&
        start + secret.length > cut &&
        secret.startsWith(text.slice(start, start + secret.length));
      if (this.#values.some(crossesCut)) cut = start;
    }
    return cut;
  }
}
