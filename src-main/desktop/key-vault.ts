import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { safeStorage } from 'electron';
import type { KeyStatus } from '#shared/api/desktop.ts';
import { messageOf } from '#shared/errors.ts';

/** API keys by server origin, so that a key is never sent to a server other than the one it was given for. */
export class KeyVault {
  readonly #file: string;
  #byOrigin: Record<string, string> = {};
  #beforeLastSet: Record<string, string> | undefined;

  constructor(file: string) {
    this.#file = file;
    // Asking the system's keychain can prompt the user, so it is left alone until there is a key.
    if (!existsSync(file) || !reallyEncrypts()) return;
    try {
      this.#byOrigin = JSON.parse(safeStorage.decryptString(readFileSync(file)));
    } catch (error) {
      console.error(`The saved keys could not be read, and have to be entered again: ${messageOf(error)}`);
    }
  }

  get byOrigin(): Record<string, string> {
    return this.#byOrigin;
  }

  status(): KeyStatus {
    return { origins: Object.keys(this.#byOrigin), persistent: reallyEncrypts() };
  }

  set(baseUrl: string, key: string): void {
    const entries = Object.entries({ ...this.#byOrigin, [new URL(baseUrl).origin]: key });
    this.#beforeLastSet = this.#byOrigin;
    this.#store(Object.fromEntries(entries.filter(([, value]) => value)));
  }

  /** A key can only be tested once it is stored, and a mistyped one must not cost the user the one that worked. */
  undoSet(): void {
    if (this.#beforeLastSet) this.#store(this.#beforeLastSet);
  }

  #store(byOrigin: Record<string, string>): void {
    if (reallyEncrypts()) {
      const temporary = `${this.#file}.tmp`;
      writeFileSync(temporary, safeStorage.encryptString(JSON.stringify(byOrigin)), { mode: 0o600, flush: true });
      renameSync(temporary, this.#file);
    }
    this.#byOrigin = byOrigin;
  }
}

function reallyEncrypts(): boolean {
  // Without a keyring, Linux "encrypts" with a password that is in Chromium's source.
  if (process.platform === 'linux' && safeStorage.getSelectedStorageBackend() === 'basic_text') return false;
  return safeStorage.isEncryptionAvailable();
}
