import { copyFileSync, existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { safeStorage } from 'electron';
import type { KeyStatus } from '#shared/api/desktop.ts';
import { messageOf } from '#shared/errors.ts';

/** API keys, by names that the core gives them. A name holds the one address that its key may be sent to. */
export class KeyVault {
  readonly #file: string;
  #byName: Record<string, string> = {};

  #isUnreadable = false;

  constructor(file: string) {
    this.#file = file;
    // Asking the system's keychain can prompt the user, so it is left alone until there is a key.
    if (!existsSync(file) || !reallyEncrypts()) return;
    try {
      this.#byName = JSON.parse(safeStorage.decryptString(readFileSync(file)));
    } catch (error) {
      this.#isUnreadable = true;
      console.error(`The saved keys could not be read, and have to be entered again: ${messageOf(error)}`);
    }
  }

  get byName(): Record<string, string> {
    return this.#byName;
  }

  status(): KeyStatus {
    return { names: Object.keys(this.#byName), persistent: reallyEncrypts() };
  }

  /** An empty key removes the stored one. */
  set(name: string, key: string): void {
    const entries = Object.entries({ ...this.#byName, [name]: key });
    const byName = Object.fromEntries(entries.filter(([, value]) => value));
    if (reallyEncrypts()) {
      // The keychain may only have been locked, so its keys are not written over.
      if (this.#isUnreadable) copyFileSync(this.#file, `${this.#file}.${Date.now()}.unread`);
      this.#isUnreadable = false;
      const temporary = `${this.#file}.tmp`;
      writeFileSync(temporary, safeStorage.encryptString(JSON.stringify(byName)), { mode: 0o600, flush: true });
      renameSync(temporary, this.#file);
    }
    this.#byName = byName;
  }
}

function reallyEncrypts(): boolean {
  // Without a keyring, Linux "encrypts" with a password that is in Chromium's source.
  if (process.platform === 'linux' && safeStorage.getSelectedStorageBackend() === 'basic_text') return false;
  return safeStorage.isEncryptionAvailable();
}
