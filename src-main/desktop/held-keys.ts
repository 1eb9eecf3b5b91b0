import { existsSync, readFileSync, rmSync } from 'node:fs';
import { safeStorage } from 'electron';
import { messageOf } from '#shared/errors.ts';

type Keys = Record<string, string>;

/**
 * The keys that the core has not saved, which each new core is given: those of a system with no keyring, so that they
 * outlast a crash of the core, and those in version 0.1's file, which only Electron's main process can decrypt.
 */
export class HeldKeys {
  readonly #oldFile: string;
  #oldNames: string[] = [];
  byName: Promise<Keys>;

  constructor(oldFile: string) {
    this.#oldFile = oldFile;
    this.byName = existsSync(oldFile) ? this.#readOld() : Promise.resolve({});
  }

  /** The old file goes once all of its keys are saved anew, or removed. */
  update(unsaved: Keys): void {
    this.byName = Promise.resolve(unsaved);
    if (this.#oldNames.length === 0 || this.#oldNames.some((name) => Object.hasOwn(unsaved, name))) return;
    this.#oldNames = [];
    rmSync(this.#oldFile, { force: true });
  }

  async #readOld(): Promise<Keys> {
    try {
      const bytes = readFileSync(this.#oldFile);
      // Electron 41 has only the synchronous call, and Electron 46 only the other.
      const text = (await safeStorage.decryptStringAsync?.(bytes))?.result ?? safeStorage.decryptString(bytes);
      const keys: Keys = JSON.parse(text);
      this.#oldNames = Object.keys(keys);
      return keys;
    } catch (error) {
      // The keyring may only be locked, so the file stays for the next start.
      console.error(`The keys in ${this.#oldFile} could not be read: ${messageOf(error)}`);
      return {};
    }
  }
}
