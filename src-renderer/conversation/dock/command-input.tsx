import { SquareTerminal } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { oneLine } from '#shared/format.ts';
import { call } from '../../state/connection.ts';
import { useFieldDraft } from '../../state/drafts.ts';
import { showTerminal } from '../../state/layout-store.ts';
import { useSessionId } from '../../state/status.ts';
import { attempt } from '../../state/toast.ts';
import { useForegroundCommand } from '../../state/use-foreground-command.ts';
import { Button } from '../../ui/button.tsx';
import { TextField } from '../../ui/fields.tsx';
import { Output, useOutputTail } from '../parts/output.tsx';
import { Panel } from './panel.tsx';

/** Lets the user answer a command that has stopped at a prompt. */
export function CommandInput(): ReactNode {
  const command = useForegroundCommand();
  return command?.awaitsInput && <Prompt key={command.callId} callId={command.callId} command={command.text} />;
}

function Prompt({ callId, command }: { callId: string; command: string }): ReactNode {
  const id = useSessionId();
  const prompt = useOutputTail(callId, 1);
  const [text, setText] = useFieldDraft(`input:${callId}`, '', { secret: true });
  const [hasAnswered, setAnswered] = useState(false);
  const write = (keys: string): Promise<boolean> => attempt(call('command.write', { id, text: keys }));
  async function answer(): Promise<void> {
    if (!(await write(`${text}\r`))) return;
    setText(undefined);
    setAnswered(true);
  }
  const actions = (
    <>
      <TextField
        type={/pass(word|phrase)|token|secret/i.test(prompt) ? 'password' : 'text'}
        aria-label="Input for the command"
        placeholder="Your answer"
        value={text}
        onChange={({ target }) => setText(target.value)}
        onEnter={answer}
      />
      <Button onClick={() => showTerminal(true)}>Open terminal</Button>
      <Button onClick={() => write('\x03')}>Interrupt</Button>
      <Button variant="primary" onClick={answer}>
        Enter
      </Button>
    </>
  );
  return (
    <Panel
      icon={SquareTerminal}
      title={hasAnswered ? 'The command goes on, and can take more input' : 'A command is waiting for input'}
      actions={actions}
    >
      <Output>{prompt || oneLine(command, 200)}</Output>
    </Panel>
  );
}
