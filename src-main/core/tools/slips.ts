import { existsSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import type { JsonObject } from '#shared/events/index.ts';
import { isObject, parseJson } from '../platform/json.ts';
import { quoteForBash } from '../syntax/quote.ts';
import { isFolder } from '../workspace/paths.ts';
import type { Origin } from './tool.ts';

// Models carry the habits of other agents. Where a slip has one possible meaning it gets that meaning, which spares a
// round trip. Anything else is left as it is, for the tool's schema to refuse by name.

/** What other agents call our tools. */
const otherToolNames: Record<string, string[]> = {
  read: ['read_file', 'view', 'view_file', 'open_file', 'ls', 'list_dir', 'list_directory', 'list_files'],
  write: ['write_file', 'write_to_file', 'create', 'create_file'],
  edit: ['edit_file', 'multi_edit', 'replace', 'str_replace', 'search_replace', 'replace_string_in_file'],
  bash: [
    'shell',
    'shell_command',
    'run_shell_command',
    'run_command',
    'run_terminal_cmd',
    'run_in_terminal',
    'execute_bash',
    'execute_command',
    'exec_command',
  ],
  grep: ['grep_search', 'search_file_content'],
  glob: ['find_files', 'glob_file_search'],
  question: ['ask_user', 'ask_user_question', 'ask_followup_question'],
  plan: ['exit_plan_mode'],
  fetch: ['web_fetch'],
  note: ['todo_write', 'write_todos', 'update_plan'],
};
/** Each does the work of three of our tools, and its `command` says which. */
const editors = ['str_replace_editor', 'str_replace_based_edit_tool', 'file_editor'];
/** What other agents call our arguments. Case, `_` and `-` are ignored, so `file_path` covers `filePath`. */
const otherNames: Record<string, string[]> = {
  path: [
    'file_path',
    'file',
    'file_name',
    'absolute_path',
    'target_file',
    'directory',
    'dir',
    'dir_path',
    'folder',
    'target_directory',
  ],
  file_text: ['content', 'contents', 'file_content', 'text'],
  old_str: ['old_string', 'old_text', 'old'],
  new_str: ['new_string', 'new_text', 'new'],
  replace_all: ['allow_multiple'],
  command: ['cmd', 'script'],
  timeout: ['timeout_seconds', 'timeout_sec'],
  background: ['run_in_background', 'is_background'],
  pattern: ['query', 'regex', 'glob_pattern', 'glob'],
  glob: ['include', 'include_pattern'],
  context: ['-C', 'context_lines'],
  text: ['content', 'note', 'question', 'plan'],
  options: ['choices'],
  name: ['skill', 'skill_name'],
  arguments: ['args', 'input', 'params', 'parameters'],
};
/** Words for the user, which change nothing about the call. */
const remarks = ['description', 'explanation', 'reason', 'justification', 'summary', 'thought', 'title', 'instruction'];
/** Other agents' options, with the values that ask for what our tools do anyway. */
const usualValues: Record<string, unknown[]> = {
  expected_replacements: [1],
  command: ['view', 'create', 'str_replace'],
  dangerouslyDisableSandbox: [false],
  with_escalated_permissions: [false],
  sandbox_permissions: ['use_default'],
  multiline: [false],
  literal: [false],
  respect_git_ignore: [true],
  output_mode: ['content', 'files_with_matches'],
  '-n': [true, false],
};
/** Our tools bound their output by themselves, and say when they have. */
const outputBounds = ['head_limit', 'max_results', 'max_output_tokens', 'max_output_length'];
const directoryNames = ['workdir', 'cwd', 'directory', 'dirpath', 'workingdirectory'];
const wrappers = ['arguments', 'args', 'input', 'parameters', 'params', 'properties'];
/** Not every `.…rc` holds JSON: `.npmrc` and `.bashrc` do not. */
const jsonFile =
  /\.((geo)?json([c5]|ld)?|ipynb|webmanifest|code-workspace|watchmanconfig|(\w+lint|babel|prettier|swc|jshint|nyc|c8|mocha|lintstaged|release|postcss|parcel|bower|firebase|renovate)rc)$/i;
/** A timeout past this many seconds was meant in milliseconds. */
const maxTimeoutSeconds = 3600;

const plain = (name: string): string => name.toLowerCase().replace(/[_-]/g, '');

/** Our name for the tool that a model called, as with `Write`, `functions.read`, `read<|channel|>commentary` or `read_file`. */
export function correctToolName(given: string, { command, subagent_type }: JsonObject): string {
  const name = given
    .trim()
    .replace(/^(functions?|tools?|default_api)[.:]|<\|.*/g, '')
    .toLowerCase();
  const isAmong = (names: string[], wanted: string): boolean => names.map(plain).includes(plain(wanted));
  if (isAmong(['task', 'agent'], name) && /^explore$/i.test(String(subagent_type))) return 'explore';
  const meant = isAmong(editors, name) && usualValues.command?.includes(command) ? String(command) : name;
  return Object.entries(otherToolNames).find(([, others]) => isAmong(others, meant))?.[0] ?? name;
}

/** The arguments as the tool with this JSON Schema takes them. */
export function correctSlips(schema: JsonObject, given: JsonObject): JsonObject {
  const names = Object.keys(propertiesOf(schema));
  // Null is how many models leave out an optional field.
  const input = Object.fromEntries(Object.entries(unwrap(given, names)).filter(([, value]) => value !== null));
  for (const key of Object.keys(input).filter((name) => !names.includes(name))) {
    const meant = names.find((name) =>
      [name, ...(otherNames[name] ?? [])].some((other) => plain(other) === plain(key)),
    );
    if (meant && (!(meant in input) || input[meant] === input[key])) input[meant] = take(input, key);
    else if (changesNothing(key, input[key])) delete input[key];
  }
  for (const name of names) translations[name]?.(input, names);
  return withTypesOf(schema, input);
}

function changesNothing(name: string, value: unknown): boolean {
  const isUsual = Object.hasOwn(usualValues, name) && usualValues[name]?.some((usual) => `${usual}` === `${value}`);
  return isUsual || remarks.includes(plain(name)) || outputBounds.includes(name);
}

/** A directory for one command, as in `workdir`, becomes part of the command. The shell itself stays where it is. */
export function withDirectoryInCommand(
  input: JsonObject,
  shell: { cwd: string; dialect: string },
  { workspace, shellMayMove }: Origin,
): JsonObject {
  const [name, other] = Object.keys(input).filter((key) => directoryNames.includes(plain(key)));
  if (!name || other) return input;
  const { [name]: directory, ...rest } = input;
  if (typeof directory !== 'string') return input;
  const folder = resolve(workspace, directory);
  if (!shellMayMove && relative(shell.cwd, folder) === '') return rest;
  const { command, is_input, reset } = rest;
  if (shell.dialect !== 'bash' || typeof command !== 'string' || !command.trim() || is_input || reset) return input;
  return { ...rest, command: `(cd ${quoteForBash(folder)} || exit\n${command}\n)` };
}

/** Models repeat `cd web && …` when the shell is there already. The `cd` would fail, and the lines after it still run. */
export function withCdFromWorkspace(command: string, cwd: string, workspace: string): string {
  const [start, , name] = /^\s*cd (["']?)((?:\.\/)?[\w@][\w@./-]*)\1(?= *(&&|;|\n|$))/.exec(command) ?? [];
  if (!start || !name || existsSync(resolve(cwd, name))) return command;
  const folder = resolve(workspace, name);
  return isFolder(folder) ? `cd ${quoteForBash(folder)}${command.slice(start.length)}` : command;
}

/** Gives each value the type that the schema asks for, as in `"30"` for 30 or `"[3, 4]"` for a list. */
export function withTypesOf(schema: JsonObject, input: JsonObject): JsonObject {
  const properties = propertiesOf(schema);
  return Object.fromEntries(Object.entries(input).map(([name, value]) => [name, withType(properties[name], value)]));
}

/** Arguments that other agents give in another shape. Each changes `input` in place. */
const translations: Record<string, (input: JsonObject, names: string[]) => void> = {
  view_range(input): void {
    // As in `[]`, `""`, `"3-4"` and `[0, 20]`. Whether `[2]` means one line or the rest, the rest has it.
    if ('view_range' in input) {
      const [, first, last = -1] = /^\[?(\d+)(?: ?[-,:] ?(-?\d+)?)?\]?$/.exec(String(input.view_range)) ?? [];
      if (first) input.view_range = [Math.max(1, Number(first)), Number(last)];
      else if (/^(\[\])?$/.test(String(input.view_range))) delete input.view_range;
      return;
    }
    const [offset, limit] = [takeNumber(input, 'offset'), takeNumber(input, 'limit')];
    const start = takeNumber(input, 'start_line') ?? takeNumber(input, 'line_start');
    const end = takeNumber(input, 'end_line') ?? takeNumber(input, 'line_end');
    if ([offset, limit, start, end].every((value) => value === undefined)) return;
    const first = Math.max(1, start ?? offset ?? 1);
    input.view_range = [first, end ?? (limit ? first + limit - 1 : -1)];
  },
  file_text(input): void {
    if (typeof input.file_text === 'object' && jsonFile.test(String(input.path))) {
      input.file_text = `${JSON.stringify(input.file_text, null, 2)}\n`;
    }
  },
  old_str(input): void {
    // As in `edits: [{oldText, newText}]`.
    const [only, ...others] = Array.isArray(input.edits) ? input.edits : [];
    if (!isObject(only) || others.length > 0 || 'old_str' in input) return;
    delete input.edits;
    Object.assign(input, correctSlips({ properties: { old_str: {}, new_str: {}, replace_all: {} } }, only));
  },
  text(input, names): void {
    // As in `todos: [{content, status}]` and `plan: [{step, status}]`, for a tool that takes nothing but text.
    const steps = input.todos ?? input.text;
    if (names.length > 1 || !Array.isArray(steps) || !steps.every(isObject)) return;
    const named = steps.map(({ content, step, description, status }) => [status, content ?? step ?? description]);
    if (!named.flat().every((value) => typeof value === 'string')) return;
    delete input.todos;
    input.text = named.map(([status, name]) => `- [${status}] ${name}`).join('\n');
  },
  options(input): void {
    // As in `questions: [{question, options: [{label, description}]}]`.
    const [only, ...others] = Array.isArray(input.questions) ? input.questions : [];
    if (isObject(only) && others.length === 0 && !('text' in input)) {
      delete input.questions;
      Object.assign(input, { text: only.question, ...(Array.isArray(only.options) && { options: only.options }) });
    }
    if (!Array.isArray(input.options)) return;
    input.options = input.options.map((option) =>
      isObject(option) && option.label ? [option.label, option.description].filter(Boolean).join(': ') : option,
    );
  },
  command(input): void {
    // As in `["bash", "-lc", "npm test"]`.
    const { command } = input;
    if (!Array.isArray(command) || !command.every((word) => typeof word === 'string')) return;
    if (command.length === 1 || (command.length === 3 && /^\S*\b(ba|z)?sh -l?c$/.test(command.slice(0, 2).join(' ')))) {
      input.command = command.at(-1);
    }
  },
  timeout(input): void {
    // As in `"30s"` and `"5000ms"`.
    const [, amount, unit = ''] =
      /^(\d+(?:\.\d+)?) ?(ms|s|m)(?:ec|econds?|in|inutes?)?$/.exec(`${input.timeout}`) ?? [];
    if (amount) input.timeout = Number(amount) * ({ ms: 0.001, m: 60 }[unit] ?? 1);
    const tooLong = Number(input.timeout) > maxTimeoutSeconds && Number(input.timeout) % 1000 === 0;
    const milliseconds = tooLong
      ? takeNumber(input, 'timeout')
      : 'timeout' in input
        ? 0
        : (takeNumber(input, 'timeout_ms') ?? takeNumber(input, 'yield_time_ms'));
    if (milliseconds) input.timeout = milliseconds / 1000;
  },
  context(input): void {
    const flag = (name: string): boolean => String(take(input, name)) === 'true';
    const ignoresCase = [
      ...['-i', 'ignore_case', 'ignoreCase', 'case_insensitive'].map(flag),
      String(take(input, 'case_sensitive')) === 'false',
    ];
    if (ignoresCase.includes(true) && input.pattern) {
      input.pattern = `(?i)${input.pattern}`;
    }
    const around = ['-A', '-B'].flatMap((name) => takeNumber(input, name) ?? []);
    if (around.length > 0) input.context ??= Math.max(...around);
    takeNumber(input, 'limit');
  },
};

function withType(schema: unknown, value: unknown): unknown {
  if (!isObject(schema)) return value;
  const { type } = schema;
  if (typeof value === 'string' && Array.isArray(schema.enum) && !schema.enum.includes(value)) {
    return schema.enum.find((option) => String(option).toLowerCase() === value.toLowerCase()) ?? value;
  }
  if (type === 'string') return typeof value === 'number' || typeof value === 'boolean' ? String(value) : value;
  const parsed = typeof value === 'string' ? parseJson(type === 'boolean' ? value.toLowerCase() : value) : value;
  if (type === 'array' && Array.isArray(parsed)) return parsed.map((item) => withType(schema.items, item));
  if (type === 'object' && isObject(parsed)) return withTypesOf(schema, parsed);
  return typeof parsed === (type === 'integer' ? 'number' : type) && parsed !== null ? parsed : value;
}

/** As in `{"arguments": {"path": "a.ts"}}`, perhaps with the tool's name beside it. */
function unwrap(input: JsonObject, names: string[]): JsonObject {
  const [key = '', ...others] = Object.keys(input).filter((name) => name !== 'name');
  const inner = typeof input[key] === 'string' ? parseJson(input[key]) : input[key];
  const isWrapper = others.length === 0 && wrappers.includes(key) && !names.includes('arguments');
  return isWrapper && isObject(inner) ? inner : input;
}

function propertiesOf({ properties }: JsonObject): JsonObject {
  return isObject(properties) ? properties : {};
}

function take(input: JsonObject, name: string): unknown {
  const value = input[name];
  delete input[name];
  return value;
}

function takeNumber(input: JsonObject, name: string): number | undefined {
  const key = Object.keys(input).find((given) => plain(given) === plain(name));
  return key && /^-?\d+$/.test(String(input[key])) ? Number(take(input, key)) : undefined;
}
