import { type Stats, statSync } from 'node:fs';
import { ifPresent } from './disk.ts';
import { type FoundSecret, minSecretLength, secretsInVariable } from './secret-values.ts';

// Written in two parts so that Belay can edit its own source.
export const mask = `[secret${' '}masked by Belay]`;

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

interface Index {
  pattern: RegExp;
  maxLength: number;
  byFirstCharacter: Map<string | undefined, string[]>;
}

/** The credentials that Belay knows of. Text passes through here before it is logged, indexed, shown or sent. */
export class Secrets {
  /** Each text to look for, and what takes its place. */
  readonly #masks = new Map<string, string>();
  #index: Index | undefined;
  /** The real paths of secret files, and the inodes of those with hard links. */
  readonly #files = new Set<string>();
  readonly #inodes = new Set<string>();

  add(value: string): void {
    const secret = value.trim();
    if (secret.length < minSecretLength) return;
    // Terminals and numbered listings take a value of several lines apart.
    const lines = secret.split(/\s*\n\s*/).filter((line) => !line.startsWith('-----'));
    for (const form of [secret, ...lines, ...encodingsOf(secret)]) {
      // A pattern can hold no text of 32 KB, so a longer one is masked piece by piece.
      for (const piece of form.match(/.{1,8000}/gs) ?? []) if (piece.length >= minSecretLength) this.#hide(piece, mask);
    }
  }

  /** Adds what is secret among environment variables or HTTP headers. */
  addNamed(values: Record<string, string | undefined>): void {
    for (const [name, value] of Object.entries(values)) if (value) this.addFound(secretsInVariable(name, value));
  }

  addFound(found: FoundSecret[]): void {
    for (const { value, before = '', after = '' } of found) {
      if (before) this.#hide(before + value + after, before + mask + after);
      else this.add(value);
    }
  }

  addFile(realPath: string, stats: Stats): void {
    this.#files.add(realPath);
    if (stats.nlink > 1) this.#inodes.add(inodeOf(stats));
  }

  /** Whether a real path is that of a secret file, which a link may have given an innocent name. */
  isFile(realPath: string): boolean {
    if (this.#files.has(realPath)) return true;
    const stats = this.#inodes.size > 0 ? ifPresent(() => statSync(realPath)) : undefined;
    return stats !== undefined && stats.nlink > 1 && this.#inodes.has(inodeOf(stats));
  }

  redact(text: string): string {
    if (this.#masks.size === 0) return text;
    return text.replace(this.#indexed().pattern, (secret) => this.#masks.get(secret) ?? mask);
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
    const { maxLength, byFirstCharacter } = this.#indexed();
    let cut = text.length;
    for (let start = cut - 1; start >= 0 && start > cut - maxLength; start--) {
      const crossesCut = (secret: string): boolean =>
        start + secret.length > cut && secret.startsWith(text.slice(start, start + secret.length));
      if (byFirstCharacter.get(text[start])?.some(crossesCut)) cut = start;
    }
    return cut;
  }

  #hide(text: string, replacement: string): void {
    if (this.#masks.has(text)) return;
    this.#masks.set(text, replacement);
    this.#index = undefined;
  }

  /** A project's keys can come to thousands of lines, so all are looked for in one pass. */
  #indexed(): Index {
    if (this.#index) return this.#index;
    // Longest first, so that a secret which begins with another is masked whole.
    const texts = [...this.#masks.keys()].sort((a, b) => b.length - a.length);
    const byFirstCharacter: Index['byFirstCharacter'] = new Map();
    for (const text of texts) byFirstCharacter.set(text[0], [...(byFirstCharacter.get(text[0]) ?? []), text]);
    const pattern = new RegExp(texts.map((text) => text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')).join('|'), 'g');
    this.#index = { pattern, maxLength: texts[0]?.length ?? 0, byFirstCharacter };
    return this.#index;
  }
}

/** As programs print a value in JSON, in an address, and in base64, as in a `Basic` header or a Kubernetes secret. */
function encodingsOf(secret: string): string[] {
  const bytes = Buffer.from(secret);
  // Base64 takes three bytes at a time, so what stands before the value decides which of three texts it becomes.
  const base64 = [0, 1, 2].map((start) => bytes.toString('base64', start, bytes.length - ((bytes.length - start) % 3)));
  return [JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret.toWellFormed()), ...base64];
}

function inodeOf({ dev, ino }: Stats): string {
  return `${dev}:${ino}`;
}
