import { statSync } from 'node:fs';
import type { SessionEvent } from '#shared/events/index.ts';
import type { SessionFolder } from './folder.ts';
import { readEntries } from './log-reader.ts';

export interface Fold {
  apply(event: SessionEvent): void;
}

/** Folds a log, or its start. It keeps the latest fold, so asking about the same session again reads only what is new. */
export function keptFold<Value extends Fold>(
  start: (folder: SessionFolder) => Value,
): (folder: SessionFolder, throughSeq?: number) => Value {
  let kept: { identity: string; value: Value; seq: number; offset: number } | undefined;
  return (folder, throughSeq = Infinity) => {
    // Recovery replaces the log with another file.
    const identity = `${statSync(folder.log).ino} ${folder.log}`;
    if (kept?.identity !== identity || kept.seq > throughSeq)
      kept = { identity, value: start(folder), seq: 0, offset: 0 };
    for (const { event, end } of readEntries(folder, kept.offset, kept.seq)) {
      if (event.seq > throughSeq) break;
      kept.value.apply(event);
      kept.seq = event.seq;
      kept.offset = end;
    }
    return kept.value;
  };
}
