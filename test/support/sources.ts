import { call } from './stand-in/index.ts';

/** About 40 bytes a line, each of which names the file and its own number, as `f3_17`. */
export const source = (name: string, lines: number) =>
  Array.from({ length: lines }, (_, line) => `export const ${name}_${line} = "välue 🧗";\n`).join('');
export const sources = (length: number, lines = 300) =>
  Object.fromEntries(Array.from({ length }, (_, index) => [`f${index}.ts`, source(`f${index}`, lines)]));
export const read = (index: number) => call('read', { path: `f${index}.ts` });
export const reads = (length: number, from = 0) => Array.from({ length }, (_, index) => read(from + index));
export const edit = (index: number, line = 7) =>
  call('edit', { path: `f${index}.ts`, old_str: `_${line} =`, new_str: `_${line}  =` });
export const occurrences = (text: string, part: string) => text.split(part).length - 1;
