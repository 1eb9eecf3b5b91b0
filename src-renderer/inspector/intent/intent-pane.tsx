import { Paperclip, PinOff } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useShallow } from 'zustand/shallow';
import { count, formatBytes, oneLine } from '#shared/format.ts';
import { answeredRequests, type PinnedRequest } from '#shared/session/intent.ts';
import { call } from '../../state/connection.ts';
import { useFieldDraft } from '../../state/drafts.ts';
import { useSession } from '../../state/session-store.ts';
import { attempt } from '../../state/toast.ts';
import { useAction } from '../../state/use-action.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { TextArea } from '../../ui/fields.tsx';
import { Hint, Scroller, Section, useLatest, Verbatim } from '../parts.tsx';
import { Budgets } from './budgets.tsx';
import styles from './intent.module.css';

const shownLength = 600;
const stateLabels = { active: 'Current', answered: 'Answered', replied: 'Replied to', unfinished: 'Unfinished' };

/** What no compaction takes from the model. */
export function IntentPane({ id }: { id: string }): ReactNode {
  const { requests, pins, instructionFiles, instructionProblems, note } = useSession(
    useShallow(({ state: { requests, pins, instructionFiles, instructionProblems, note } }) => ({
      requests,
      pins,
      instructionFiles,
      instructionProblems,
      note,
    })),
  );
  const answered = answeredRequests({ requests }).length;
  const [latest, more] = useLatest(requests);
  return (
    <Scroller>
      <Budgets id={id} />
      {pins.some(({ plan }) => plan) && (
        <Section title="The approved plan" hint="The model keeps it word for word, until you retire it.">
          {pins
            .filter(({ plan }) => plan)
            .map(({ seq, text }) => (
              <div key={seq} className={styles.pinned}>
                <Verbatim text={text} limit={shownLength * 4} />
                <Retire id={id} seq={seq} noun="plan" text={text} />
              </div>
            ))}
        </Section>
      )}
      <Section title="Your rules" hint="A pinned rule goes with every request in this session.">
        {pins
          .filter(({ plan }) => !plan)
          .map(({ seq, text }) => (
            <div key={seq} className={styles.pinned}>
              <Verbatim text={text} limit={shownLength} />
              <Retire id={id} seq={seq} noun="rule" text={text} />
            </div>
          ))}
        <NewRule id={id} />
      </Section>
      <Section
        title="Your requests"
        hint="Kept word for word, newest first. No model rewrites them."
        action={answered > 1 && <RetireAll id={id} answered={answered} />}
      >
        {latest.map((request) => (
          <Request key={request.seq} id={id} request={request} />
        ))}
        {more}
      </Section>
      <Section
        title="Instruction files"
        hint={
          instructionFiles.length === 0
            ? 'None. An AGENTS.md in the project would be read from the next run on.'
            : undefined
        }
      >
        {instructionFiles.length > 0 && <pre className={styles.files}>{instructionFiles.join('\n')}</pre>}
        {instructionProblems.map((problem) => (
          <p key={problem} className={styles.problem}>
            {problem}
          </p>
        ))}
      </Section>
      <Section
        title="The agent’s note"
        hint={
          note
            ? 'Its own claims, which nothing has checked.'
            : 'None yet. On longer work the agent keeps its plan here.'
        }
      >
        {note && <Verbatim text={note.text} limit={shownLength * 2} />}
      </Section>
    </Scroller>
  );
}

function Request({ id, request }: { id: string; request: PinnedRequest }): ReactNode {
  const { seq, text, state, steering, retired, attachments } = request;
  return (
    <div className={styles.pinned} data-state={retired ? 'retired' : state}>
      <div>
        <Verbatim text={text} limit={shownLength} />
        {attachments.map(({ artifact, name, bytes }) => (
          <Hint key={artifact}>
            <Paperclip className={styles.clip} /> {name} · {formatBytes(bytes)}
          </Hint>
        ))}
        <Hint>
          {retired ? 'Retired' : stateLabels[state]}
          {steering && ' · sent while the agent worked'}
        </Hint>
      </div>
      {!retired && <Retire id={id} seq={seq} noun="request" text={text} />}
    </div>
  );
}

function NewRule({ id }: { id: string }): ReactNode {
  const [text, setText] = useFieldDraft('rule', '');
  const [isSending, run] = useAction();
  const canPin = text.trim() !== '' && !isSending;
  const pin = async (): Promise<void> => {
    if (canPin && (await run(call('pin.add', { id, text })))) setText(undefined);
  };
  return (
    <div className={styles.newRule}>
      <TextArea
        aria-label="New rule"
        placeholder="For example: add no dependencies"
        value={text}
        onChange={(event) => setText(event.target.value)}
        onEnter={pin}
      />
      <Button disabled={!canPin} onClick={pin}>
        Pin
      </Button>
    </div>
  );
}

function Retire({ id, seq, noun, text }: { id: string; seq: number; noun: string; text: string }): ReactNode {
  const [isAsking, setIsAsking] = useState(false);
  return (
    <>
      <IconButton size="small" icon={PinOff} label={`Retire this ${noun}`} onClick={() => setIsAsking(true)} />
      {isAsking && (
        <ConfirmRetiring
          title={`Retire this ${noun}?`}
          description="It leaves the model’s view from the next step on, and stays in the session’s log."
          onClose={() => setIsAsking(false)}
          retire={() => call('pin.retire', { id, seq })}
        >
          <p className={styles.pinned}>{oneLine(text, 200)}</p>
        </ConfirmRetiring>
      )}
    </>
  );
}

function RetireAll({ id, answered }: { id: string; answered: number }): ReactNode {
  const [isAsking, setIsAsking] = useState(false);
  return (
    <>
      <Button size="small" onClick={() => setIsAsking(true)}>
        Retire answered
      </Button>
      {isAsking && (
        <ConfirmRetiring
          title={`Retire ${count(answered, 'answered request')}?`}
          description="They leave the model’s view with their answers, and stay in the session’s log. Your rules, unfinished requests and the latest answer stay in view."
          onClose={() => setIsAsking(false)}
          retire={() => call('pin.retireAnswered', { id })}
        />
      )}
    </>
  );
}

interface ConfirmProps {
  title: string;
  description: string;
  onClose(): void;
  retire(): Promise<unknown>;
  children?: ReactNode;
}

function ConfirmRetiring({ retire, ...dialog }: ConfirmProps): ReactNode {
  const confirm = (): void => {
    dialog.onClose();
    void attempt(retire());
  };
  const actions = (
    <Button variant="primary" onClick={confirm}>
      Retire
    </Button>
  );
  return <Dialog {...dialog} cancel="Cancel" actions={actions} />;
}
