import { readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, win32 } from 'node:path';
import { explorationId } from '#shared/session/exploration.ts';
import { ifPresent, makePrivateFolder, privateFile } from '../platform/disk.ts';
import { readEnds } from './capped-file.ts';

/** The places inside one session's folder. */
export class SessionFolder {
  readonly dir: string;
  readonly id: string;
  /** The folder of all sessions. */
  readonly sessionsDir: string;
  /** It has a folder like this one for each exploration, named after the call that began it. */
  readonly explorations: string;
  readonly log: string;
  /** Commands' raw output, exit codes and process identities. */
  readonly terminal: string;
  /** Exact copies of changed files. They are not redacted, so they are never exported or indexed. */
  readonly copies: string;
  readonly index: string;

  /** `parent` is given for an exploration. */
  constructor(dir: string, parent?: SessionFolder) {
    this.dir = dir;
    this.id = parent ? explorationId(parent.id, basename(dir)) : basename(dir);
    this.sessionsDir = parent?.sessionsDir ?? dirname(dir);
    this.explorations = join(dir, 'explorations');
    this.log = join(dir, 'events.jsonl');
    this.terminal = join(dir, 'terminal');
    this.copies = join(dir, 'copies');
    this.index = join(dir, 'memory.sqlite3');
  }

  create(): void {
    for (const folder of [join(this.dir, 'artifacts'), this.terminal, this.copies]) makePrivateFolder(folder);
  }

  exploration(callId: string): SessionFolder {
    return new SessionFolder(join(this.explorations, callId), this);
  }

  /** Only the file name counts: JevSeek stored absolute paths, and no reference may lead out of the folder. */
  artifactPath(reference: string): string {
    return join(this.dir, 'artifacts', win32.basename(reference).replace(/^\.*$/, '_'));
  }

  /** Stores content that is already redacted, and returns the reference to put in an event. */
  writeArtifact(name: string, content: string | Uint8Array, { sync = false } = {}): string {
    writeFileSync(this.artifactPath(name), content, { ...privateFile, flush: sync });
    return `artifacts/${name}`;
  }

  readArtifact(reference: string): Buffer | undefined {
    return ifPresent(() => readFileSync(this.artifactPath(reference)));
  }

  /** The start and end of a text artifact in about `maxBytes`. What lies between them is not read. */
  readArtifactEnds(reference: string, maxBytes: number): string | undefined {
    return ifPresent(() => readEnds(this.artifactPath(reference), maxBytes));
  }
}
