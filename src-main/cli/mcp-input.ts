import type { Connection } from '#core/api/index.ts';
import type { EventOf, InputAnswer, InputField, InputValue } from '#shared/events/index.ts';
import { type InputRequest, inputProblem, inputTitle, typedValue } from '#shared/session/input.ts';
import { visible } from '#shared/wording/approval.ts';
import type { Keyboard } from './keyboard/keyboard.ts';

/** Asks what an MCP server wants to know while its call waits. `signal` aborts when the question is withdrawn. */
export async function askForInput(
  api: Connection,
  { session_id: id, data: request }: EventOf<'input_requested'>,
  keyboard: Keyboard,
  signal: AbortSignal,
): Promise<void> {
  const { output } = keyboard;
  output.note(visible([`\n${inputTitle(request)}:`, request.message, request.url ?? []].flat().join('\n')));
  const answer = await readAnswer(request, keyboard, signal);
  if (signal.aborted) return output.note('The server no longer waits for that answer.');
  // Ctrl-C gives up only the question. Stopping the run would leave the outcome of the call unknown.
  const { opened } = await api.call('mcp.answer', { id, inputId: request.id, ...(answer ?? { action: 'cancel' }) });
  if (request.url && answer?.action === 'accept' && !opened) output.note('No browser was found. Open it yourself.');
}

async function readAnswer(
  { fields, url }: InputRequest,
  keyboard: Keyboard,
  signal: AbortSignal,
): Promise<InputAnswer | undefined> {
  const question = url ? 'Open it?' : fields.length > 0 ? 'Answer?' : 'Accept?';
  const agrees = await keyboard.ask(`${question} y, n: `, yesOrNo, signal);
  if (!agrees) return agrees === false ? { action: 'decline' } : undefined;

  const values: [string, InputValue][] = [];
  for (const field of fields) {
    const options = (field.options ?? []).map(({ label }, index) => `  ${index + 1}. ${label}`);
    const about = [field.description ?? [], options].flat();
    if (about.length > 0) keyboard.output.note(visible(about.join('\n')), 'dim');
    const read = (line: string): { value?: InputValue } | undefined => {
      const value = readValue(field, line);
      const problem = inputProblem(field, value);
      if (problem) keyboard.output.note(visible(problem));
      return problem ? undefined : { value };
    };
    const entered = await keyboard.ask(promptFor(field), read, signal);
    if (!entered) return undefined;
    if (entered.value !== undefined) values.push([field.name, entered.value]);
  }
  return { action: 'accept', values: Object.fromEntries(values) };
}

/** As in `Age [30]: ` or `Colours (with commas between, optional): `. */
function promptFor({ label, type, required, options, default: preset }: InputField): string {
  const hints = [
    type === 'boolean' && 'y, n',
    type === 'choices' && 'with commas between',
    !required && preset === undefined && 'optional',
  ].filter(Boolean);
  const shown = (value: unknown): unknown => {
    if (typeof value === 'boolean') return value ? 'y' : 'n';
    return options?.find((option) => option.value === value)?.label ?? value;
  };
  const ending = preset === undefined ? '' : ` [${[preset].flat().map(shown).join(', ')}]`;
  return visible(`${label}${hints.length > 0 ? ` (${hints.join('; ')})` : ''}${ending}: `).replace(/\s+/g, ' ');
}

/** An option is picked by its number, its label or its value. */
function readValue(field: InputField, line: string): InputValue | undefined {
  const { type, options = [] } = field;
  const pick = (word: string): string =>
    (
      options.find(({ label }) => label.toLowerCase() === word.toLowerCase()) ??
      (/^\d+$/.test(word) ? options[Number(word) - 1] : undefined)
    )?.value ?? word;
  if (line === '') return undefined;
  if (type === 'boolean') return yesOrNo(line) ?? line;
  const words = line.split(/\s*,\s*/).filter(Boolean);
  if (type === 'choices') return [...new Set(words.map(pick))];
  return type === 'choice' ? pick(line) : typedValue(field, line);
}

function yesOrNo(line: string): boolean | undefined {
  return /^(y|yes|n|no)$/i.test(line) ? /^y/i.test(line) : undefined;
}
