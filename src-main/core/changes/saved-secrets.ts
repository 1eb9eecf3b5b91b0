import type { SessionFolder } from '../log/folder.ts';
import { decodeText } from '../platform/encoding.ts';
import { secretsInFile } from '../platform/secret-values.ts';
import type { Secrets } from '../platform/secrets.ts';
import { readCopy } from './copies.ts';
import { FileHistory } from './file-history.ts';

/** Call before a saved copy is shown. Once `.env` is deleted or edited, only its copies can tell what must be masked. */
export function learnSavedSecrets(folder: SessionFolder, secrets: Secrets): void {
  for (const hash of FileHistory.of(folder).secretVersions) {
    secrets.addFound(secretsInFile(decodeText(readCopy(folder, hash) ?? null)));
  }
}
