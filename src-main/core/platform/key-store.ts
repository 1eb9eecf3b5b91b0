import { createCipheriv, createDecipheriv, createHash, randomBytes, randomUUID } from 'node:crypto';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { BelayError } from '#shared/errors.ts';
import { ifPresent, parseIfIntact, readText, replaceFile } from './disk.ts';
import { askKeyring, type KeyringAnswer } from './keyring.ts';
import type { Secrets } from './secrets.ts';

// Each key is a file in `keys/`, encrypted with a master key that the keyring holds. So a key may be longer than the
// 2.5 KB that Windows allows, the system asks for permission once, and two writers need no lock.

const sealedSchema = z.object({
  name: z.string(),
  item: z.string(),
  iv: z.string(),
  tag: z.string(),
  data: z.string(),
});
const entrySchema = z.union([sealedSchema, z.object({ name: z.string(), plain: z.string() })]);
type Entry = z.infer<typeof entrySchema>;

interface MasterKey {
  /** Its name in the keyring. It is random, so data folders do not share one, and can be moved. */
  item: string;
  key: Buffer;
}

/** API keys and tokens. A name says where its key may be sent, and the key opens under no other name. */
export class KeyStore {
  readonly #folder: string;
  readonly #secrets: Secrets;
  readonly #onUnsaved: ((byName: Record<string, string>) => void) | undefined;
  /** Those that last only as long as this process. */
  readonly #unsaved = new Map<string, string>();
  readonly #answers = new Map<string, Promise<KeyringAnswer>>();
  readonly #closed = new AbortController();

  constructor(home: string, secrets: Secrets, onUnsaved?: (byName: Record<string, string>) => void) {
    this.#folder = join(home, 'keys');
    this.#secrets = secrets;
    this.#onUnsaved = onUnsaved;
  }

  /** Like `names` and `delete`, it leaves the keyring alone, since asking that can prompt the user. */
  has(name: string): boolean {
    return this.#unsaved.has(name) || readEntry(this.#file(name)) !== undefined;
  }

  names(): string[] {
    return [...new Set([...this.#unsaved.keys(), ...this.#entries().map(({ name }) => name)])];
  }

  /** Whether there is a keyring to encrypt with. */
  async isPersistent(): Promise<boolean> {
    return (await askKeyring({}, this.#closed.signal)).state !== 'absent';
  }

  /** The key is masked from here on. */
  async get(name: string): Promise<string | undefined> {
    const entry = readEntry(this.#file(name));
    if (this.#unsaved.has(name) || !entry) return this.#unsaved.get(name);
    const value = 'plain' in entry ? entry.plain : await this.#open({ ...entry, name });
    this.#secrets.add(value);
    return value;
  }

  /** With no keyring, the key is kept in memory, or unencrypted in a private file. A locked keyring is an error. */
  async set(name: string, value: string, { withoutKeyring }: { withoutKeyring: 'memory' | 'file' }): Promise<void> {
    this.#secrets.add(value);
    const master = await this.#masterKey();
    if (master || withoutKeyring === 'file') {
      replaceFile(this.#file(name), JSON.stringify(master ? seal(name, value, master) : { name, plain: value }));
      this.#unsaved.delete(name);
    } else this.#unsaved.set(name, value);
    this.#tellUnsaved();
  }

  delete(name: string): void {
    rmSync(this.#file(name), { force: true });
    this.#unsaved.delete(name);
    this.#tellUnsaved();
  }

  /**
   * Takes in keys that were held elsewhere. They can be used at once, and stay in memory if they cannot be saved. Each
   * replaces a file of its name: it would not be held had it been saved there, and the file may no longer open.
   */
  async adopt(byName: Record<string, string>): Promise<void> {
    const held = Object.entries(byName);
    for (const [name, value] of held) {
      this.#secrets.add(value);
      this.#unsaved.set(name, value);
    }
    try {
      const master = held.length > 0 ? await this.#masterKey() : undefined;
      // The user may have replaced or removed one while the keyring was being unlocked.
      for (const [name, value] of master ? held : []) {
        if (this.#unsaved.get(name) === value) await this.set(name, value, { withoutKeyring: 'memory' });
      }
    } finally {
      this.#tellUnsaved();
    }
  }

  /** Opens what the keyring allows, so that keys which no session uses are masked too. */
  async maskAll(): Promise<void> {
    for (const item of new Set(this.#entries().flatMap((entry) => ('item' in entry ? entry.item : [])))) {
      await this.#read(item);
    }
  }

  /** Stops waiting for the keyring, so that the process can exit. */
  close(): void {
    this.#closed.abort();
  }

  async #open(entry: z.infer<typeof sealedSchema>): Promise<string> {
    const answer = await this.#read(entry.item);
    const failure = (cause: string): BelayError =>
      new BelayError('MissingKey', `The saved key for ${entry.name} cannot be opened. ${cause}`);
    if (answer.state !== 'open') throw failure(problemWith(answer));
    if (!answer.password) throw failure('The keyring no longer holds what it was encrypted with. Enter it again.');
    const value = unseal(entry, Buffer.from(answer.password, 'base64'));
    if (value === undefined) throw failure(`${this.#file(entry.name)} is damaged. Enter the key again.`);
    return value;
  }

  /** The one to encrypt with, which is made if need be. Two processes may each make one: every file names its own. */
  async #masterKey(): Promise<MasterKey | undefined> {
    const file = join(this.#folder, 'keyring-item');
    const known = readText(file)?.trim();
    let item = known;
    let answer = item ? await this.#read(item) : undefined;
    if (!item || !answer || (answer.state === 'open' && !answer.password)) {
      item = randomUUID();
      answer = await this.#read(item, randomBytes(32).toString('base64'));
    }
    if (answer.state === 'locked') throw new BelayError('Storage', `The key was not saved. ${problemWith(answer)}`);
    if (answer.state !== 'open' || !answer.password) return undefined;
    if (item !== known) replaceFile(file, item);
    return { item, key: Buffer.from(answer.password, 'base64') };
  }

  /** Only a good answer is remembered, so that a keyring can be unlocked while Belay runs. */
  #read(item: string, password?: string): Promise<KeyringAnswer> {
    const asked =
      this.#answers.get(item) ??
      askKeyring({ item, password }, this.#closed.signal).then((answer) => {
        if (answer.state === 'open' && answer.password) this.#maskThoseOf(item, answer.password);
        else this.#answers.delete(item);
        return answer;
      });
    this.#answers.set(item, asked);
    return asked;
  }

  /** A file in the workspace may hold the key of a provider that this session does not use. */
  #maskThoseOf(item: string, password: string): void {
    this.#secrets.add(password);
    for (const entry of this.#entries()) {
      if ('item' in entry && entry.item === item) {
        this.#secrets.add(unseal(entry, Buffer.from(password, 'base64')) ?? '');
      }
    }
  }

  #entries(): Entry[] {
    const files = ifPresent(() => readdirSync(this.#folder)) ?? [];
    return files.filter((file) => file.endsWith('.key')).flatMap((file) => readEntry(join(this.#folder, file)) ?? []);
  }

  /** The approval rules know a `.key` file for a secret. */
  #file(name: string): string {
    return join(this.#folder, `${createHash('sha256').update(name).digest('hex').slice(0, 32)}.key`);
  }

  #tellUnsaved(): void {
    this.#onUnsaved?.(Object.fromEntries(this.#unsaved));
  }
}

function readEntry(file: string): Entry | undefined {
  return entrySchema.safeParse(parseIfIntact(readText(file))).data;
}

function problemWith({ state, reason }: Exclude<KeyringAnswer, { state: 'open' }>): string {
  return state === 'locked'
    ? `The system's keyring is locked or does not answer (${reason}). Unlock it and try again, or set BELAY_KEYRING=off to do without it.`
    : `The system's keyring cannot be reached from here (${reason}). Run Belay in your desktop session, or give the key in a variable.`;
}

function seal(name: string, value: string, { item, key }: MasterKey): Entry {
  const iv = randomBytes(12);
  const cipher = createCipheriv('aes-256-gcm', key, iv).setAAD(Buffer.from(name));
  const data = Buffer.concat([cipher.update(value), cipher.final()]).toString('base64');
  return { name, item, iv: iv.toString('base64'), tag: cipher.getAuthTag().toString('base64'), data };
}

/** Undefined when the file was changed, or is not for this name. */
function unseal({ name, iv, tag, data }: z.infer<typeof sealedSchema>, key: Buffer): string | undefined {
  try {
    const decipher = createDecipheriv('aes-256-gcm', key, Buffer.from(iv, 'base64'), { authTagLength: 16 });
    decipher.setAAD(Buffer.from(name)).setAuthTag(Buffer.from(tag, 'base64'));
    return Buffer.concat([decipher.update(data, 'base64'), decipher.final()]).toString();
  } catch {
    return undefined;
  }
}
