import { Plug } from 'lucide-react';
import { type ReactNode, useId, useRef, useState } from 'react';
import type { InputAnswer, InputField, InputValue } from '#shared/events/index.ts';
import { type InputRequest, inputProblem, inputTitle, typedValue } from '#shared/session/input.ts';
import { visible } from '#shared/wording/approval.ts';
import { useCommand } from '../../state/commands.ts';
import { call } from '../../state/connection.ts';
import { focusComposer, useFieldDraft } from '../../state/drafts.ts';
import { useSessionId } from '../../state/status.ts';
import { useAction } from '../../state/use-action.ts';
import { Button } from '../../ui/button.tsx';
import { LabelledField } from '../../ui/fields.tsx';
import { Panel } from './panel.tsx';
import styles from './server-question.module.css';

/** What an MCP server asks while its call waits: a form, or a page to open. */
export function ServerQuestion({ request }: { request: InputRequest }): ReactNode {
  const { id: inputId, message, fields, url } = request;
  const id = useSessionId();
  const panel = useRef<HTMLElement>(null);
  // By the field's position. A number stays text until it is sent. None of it is saved: the call ends with the app.
  const [entered, setEntered] = useFieldDraft<Record<number, InputValue>>(`input:${inputId}`, {}, { secret: true });
  const [hasTried, setTried] = useState(false);
  const [isBusy, run] = useAction();
  useCommand('approval.focus', () => panel.current?.focus());

  const given = fields.map((field, index) => {
    const value = entered[index];
    return typeof value === 'string' && field.type !== 'choice' ? typedValue(field, value) : value;
  });
  const problems = fields.flatMap((field, index) => inputProblem(field, given[index]) ?? []);

  async function answer(reply: InputAnswer): Promise<void> {
    const sent = call('mcp.answer', { id, inputId, ...reply }).then(({ opened }) =>
      url && reply.action === 'accept' && !opened ? call('desktop.openLink', { url }) : undefined,
    );
    if (!(await run(sent))) return;
    setEntered(undefined);
    focusComposer();
  }
  function send(): void {
    setTried(true);
    const values = fields.flatMap(({ name }, index) => (given[index] === undefined ? [] : [[name, given[index]]]));
    if (problems.length === 0 && !isBusy) void answer({ action: 'accept', values: Object.fromEntries(values) });
  }

  const actions = (
    <>
      {hasTried && problems[0] && (
        <p className={styles.problem} role="alert">
          {visible(problems[0])}
        </p>
      )}
      <Button disabled={isBusy} onClick={() => answer({ action: 'decline' })}>
        Decline
      </Button>
      <Button variant="primary" disabled={isBusy} onClick={send}>
        {url ? `Open ${new URL(url).host}` : fields.length > 0 ? 'Send' : 'Accept'}
      </Button>
    </>
  );
  return (
    <Panel ref={panel} icon={Plug} title={inputTitle(request)} actions={actions}>
      <p>{visible(message)}</p>
      {url && <code>{url}</code>}
      {fields.length > 0 && (
        <div className={styles.form}>
          {fields.map((field, index) => (
            <Field
              key={field.name}
              field={field}
              value={entered[index] ?? field.default}
              onChange={(value) => setEntered({ ...entered, [index]: value })}
              onEnter={send}
            />
          ))}
        </div>
      )}
    </Panel>
  );
}

interface FieldProps {
  field: InputField;
  value: InputValue | undefined;
  onChange(value: InputValue): void;
  onEnter(): void;
}

const yesOrNo = [
  { value: true, label: 'Yes' },
  { value: false, label: 'No' },
];

function Field({ field, value, onChange, onEnter }: FieldProps): ReactNode {
  const group = useId();
  const label = `${visible(field.label)}${field.required ? ' (required)' : ''}`;
  const hint = field.description && visible(field.description);
  const options = field.type === 'boolean' ? yesOrNo : field.options;
  if (!options) {
    return (
      <LabelledField
        label={label}
        hint={hint}
        placeholder={field.default?.toString()}
        value={String(value ?? '')}
        onChange={({ target }) => onChange(target.value)}
        onEnter={onEnter}
      />
    );
  }
  const picked = field.type === 'choices' ? [value ?? []].flat().map(String) : undefined;
  const toggled = (list: string[], item: string): string[] =>
    list.includes(item) ? list.filter((other) => other !== item) : [...list, item];
  return (
    <fieldset className={styles.options}>
      <legend>{label}</legend>
      {options.map((option, index) => (
        <label key={index}>
          <input
            type={picked ? 'checkbox' : 'radio'}
            name={group}
            checked={picked ? picked.includes(String(option.value)) : value === option.value}
            onChange={() => onChange(picked ? toggled(picked, String(option.value)) : option.value)}
          />
          {visible(option.label)}
        </label>
      ))}
      {hint && <p>{hint}</p>}
    </fieldset>
  );
}
