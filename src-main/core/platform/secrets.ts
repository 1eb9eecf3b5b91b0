import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';

// Written in two parts so that Belay can edit its own source.
export const mask = `[secret${' '}masked by Belay]`;

/** Shorter values, such as "password" or "true", would mask ordinary text. */
const minSecretLength = 12;
const secretName =
  /(^|[_-])(api_?key|key|token|secret|password|passwd|pass|pat|credentials?|authorization|cookie)($|[_-])/i;

export function isSecretName(name: string): boolean {
  return secretName.test(name.replace(/([a-z])([A-Z])/g, '$1_$2')) || /(PASSWORD|TOKEN|SECRET)$/.test(name);
}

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
