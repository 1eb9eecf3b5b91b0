import { Lock } from 'lucide-react';
import { type ClipboardEvent, type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from 'react';
import { type Failure, toFailure } from '#shared/errors.ts';
import type { SessionStatus } from '#shared/session/state.ts';
import { planComments } from '#shared/session/wait.ts';
import type { Mode } from '#shared/settings.ts';
import { startAsChosen } from '../../git/worktree-choice.tsx';
import { isMac, useCommand } from '../../state/commands.ts';
import { call } from '../../state/connection.ts';
import { changeDraft, draftKey, useDraft } from '../../state/drafts.ts';
import { inspect, openSettings, useWorkspace } from '../../state/layout-store.ts';
import { useIsSample } from '../../state/sample.ts';
import { openSession, useSession } from '../../state/session-store.ts';
import { useSettings } from '../../state/settings-store.ts';
import { useStatus } from '../../state/status.ts';
import { attempt } from '../../state/toast.ts';
import { Button } from '../../ui/button.tsx';
import { TextArea } from '../../ui/fields.tsx';
import { Notice } from '../../ui/states.tsx';
import { RetireAnswered } from '../parts/retire-answered.tsx';
import { usePlanEdits } from '../parts/use-plan-edits.ts';
import { attachFiles, attachText, longPasteLength } from './attach.ts';
import styles from './composer.module.css';
import { DraftFiles } from './draft-files.tsx';
import { useModel } from './model-button.tsx';
import { Queue } from './queue.tsx';
import { type Message, sendDraft } from './send.ts';
import { useSuggestions } from './suggestions.tsx';
import { StopButton, Toolbar } from './toolbar.tsx';
import { useRecall } from './use-recall.ts';

const placeholders: Partial<Record<SessionStatus, string>> = {
  working: `Enter queues a follow-up, ${isMac ? '⌘' : 'Ctrl+'}Enter steers the next step`,
  approval: 'Decide above, or queue a follow-up',
  question: 'Reply to the agent',
};

export function Composer(): ReactNode {
  const id = useSession((session) => session.id);
  const workspace = useWorkspace() ?? '';
  const [key] = useState(draftKey);
  const { text, files } = useDraft(key);
  const field = useRef<HTMLTextAreaElement>(null);
  const [caret, setCaret] = useState<number>();
  const [failure, setFailure] = useState<Failure>();
  const [mode, setMode] = useMode(id);
  const [planning, setPlanning] = usePlanning(id);
  const [editedPlan, editPlan] = usePlanEdits();
  const status = useStatus();
  const obstacle = useObstacle(status);
  const isSample = useIsSample();
  const model = useModel(id);
  const lacksModel = Boolean(model.status?.generator.problem) && !isSample;

  const suggestions = useSuggestions(workspace, text.slice(0, caret ?? 0), (length, replacement) => {
    field.current?.setSelectionRange((caret ?? 0) - length, caret ?? 0);
    // The one way to change a field's text that the user can undo.
    document.execCommand('insertText', false, replacement);
  });

  const recall = useRecall(key);

  // A message is refused while a queued one is being edited, and no longer.
  const isQueueHeld = useSession(({ state }) => state.queue.some(({ held }) => held));
  useEffect(() => {
    if (!isQueueHeld) setFailure(undefined);
  }, [isQueueHeld]);

  useCommand('composer.focus', () => field.current?.focus());
  useEffect(() => {
    field.current?.setSelectionRange(field.current.value.length, field.current.value.length);
    // Someone who walks through the sessions with the keyboard keeps their place.
    if (!document.activeElement?.matches(':focus-visible')) field.current?.focus();
  }, []);

  async function deliver(message: Message, steering: boolean): Promise<void> {
    if (id) {
      await call('session.send', { id, steering, ...message, text: planComments(message.text, editedPlan) });
      return editPlan(undefined);
    }
    const startMode = mode ?? (await call('settings.get', {})).mode;
    const started = await startAsChosen(workspace, (worktree) =>
      call('session.start', { worktree, workspace, mode: startMode, planning, model: model.choice, ...message }),
    );
    if (draftKey() === key) openSession(started.id);
  }

  function send(steering: boolean): void {
    if (obstacle) return;
    setFailure(undefined);
    // The draft stays, and no session is made only to fail.
    if (!id && lacksModel) openSettings('models');
    else sendDraft(key, (message) => deliver(message, steering)).catch((error) => setFailure(toFailure(error)));
  }

  function onKeyDown(event: KeyboardEvent<HTMLTextAreaElement>): void {
    if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) {
      suggestions.onKeyDown(event);
      recall(event);
      return;
    }
    event.preventDefault();
    if (!event.repeat) send(status === 'working' || status === 'approval');
  }

  function onPaste(event: ClipboardEvent): void {
    const pasted = event.clipboardData.getData('text/plain');
    const pastedFiles = [...event.clipboardData.files];
    // Spreadsheets put a picture of the cells beside their text.
    const isRichText = pasted !== '' && event.clipboardData.types.includes('text/html');
    if (pastedFiles.length > 0 && !isRichText) void attachFiles(key, pastedFiles);
    else if (pasted.length > longPasteLength) attachText(key, pasted);
    else return;
    event.preventDefault();
  }

  function attachInstead(): void {
    attachText(key, text);
    changeDraft(key, () => ({ text: '' }));
    setFailure(undefined);
    field.current?.focus();
  }

  const invitation = id ? 'Ask for a follow-up' : 'Describe the task. @ adds a file, / a command';
  const waysOn = failure?.code === 'ContextOverflow' && (
    <div className={styles.waysOn}>
      {text && (
        <Button size="small" onClick={attachInstead}>
          Attach it instead
        </Button>
      )}
      <RetireAnswered size="small" onRetired={() => send(false)} />
      {id && (
        <Button size="small" onClick={() => inspect({ tab: 'intent' })}>
          Show what is pinned
        </Button>
      )}
    </div>
  );
  return (
    <>
      {failure && (
        <Notice tone="broken" action={waysOn}>
          {failure.message}
        </Notice>
      )}
      <form className={styles.composer} aria-label="Composer">
        {caret !== undefined && suggestions.list}
        <Queue />
        {obstacle && (
          <p id="composer-obstacle" className={styles.obstacle}>
            <Lock />
            <span>{obstacle}</span>
            <StopButton />
          </p>
        )}
        {files.length > 0 && <DraftFiles draftKey={key} files={files} />}
        <TextArea
          bare
          ref={field}
          className={styles.field}
          aria-label="Message"
          aria-describedby={obstacle && 'composer-obstacle'}
          aria-autocomplete="list"
          {...suggestions.aria}
          placeholder={obstacle ? 'You can write a draft meanwhile' : (placeholders[status] ?? invitation)}
          value={text}
          onChange={({ target }) => {
            changeDraft(key, () => ({ text: target.value }));
            setCaret(target.selectionEnd);
          }}
          onSelect={({ currentTarget }) => setCaret(currentTarget.selectionEnd)}
          onBlur={() => setCaret(undefined)}
          onKeyDown={onKeyDown}
          onEnter={() => send(false)}
          onPaste={onPaste}
        />
        {!obstacle && (
          <Toolbar
            mode={mode}
            onMode={setMode}
            planning={planning}
            onPlanning={setPlanning}
            model={model}
            onAttach={(picked) => attachFiles(key, picked)}
            canSend={text.trim() !== '' || files.length > 0}
            onSend={(steering) => {
              send(steering);
              field.current?.focus();
            }}
          />
        )}
      </form>
    </>
  );
}

/** The session's mode, or the one that a new session will start in. Unknown until the settings have been read. */
function useMode(id: string | null): [Mode | undefined, (mode: Mode) => void] {
  const usual = useSettings(({ settings }) => settings?.mode);
  const ofSession = useSession(({ state }) => state.mode);
  const [picked, pick] = useState<Mode>();
  const mode = ofSession ?? picked ?? usual;
  return [mode, (next) => (id ? void attempt(call('session.setMode', { id, mode: next })) : pick(next))];
}

function usePlanning(id: string | null): [boolean, (on: boolean) => void] {
  const ofSession = useSession(({ state }) => state.planning === true);
  const [picked, pick] = useState(false);
  return id ? [ofSession, (on) => void attempt(call('session.setPlanning', { id, on }))] : [picked, pick];
}

/** Why nothing can be sent now. */
function useObstacle(status: SessionStatus): string | undefined {
  return useSession(({ heldElsewhere, workspaceMissing }) => {
    if (heldElsewhere) return 'Sending is off while another Belay process works in this session.';
    if (workspaceMissing) return 'Sending is off until the session’s folder is found.';
    return status === 'review' ? 'Sending is off until you acknowledge the interrupted call.' : undefined;
  });
}
