import { Popover } from '@base-ui/react/popover';
import { type ReactNode, useState } from 'react';
import type { ModelStatus } from '#shared/api/models.ts';
import type { ModelChoice } from '#shared/model-settings.ts';
import { runCommand, useCommand } from '../../state/commands.ts';
import { call } from '../../state/connection.ts';
import { openSettings } from '../../state/layout-store.ts';
import { useIsSample } from '../../state/sample.ts';
import { useSession } from '../../state/session-store.ts';
import { useSettings } from '../../state/settings-store.ts';
import { attempt } from '../../state/toast.ts';
import { useLastKnown, useQuery } from '../../state/use-query.ts';
import { Button } from '../../ui/button.tsx';
import styles from './model-picker.module.css';
import { ModelPicker } from './model-picker.tsx';

export interface ModelState {
  /** Absent while the session follows the settings. */
  choice: ModelChoice | undefined;
  /** What that comes to. */
  status: ModelStatus | undefined;
  choose(choice: ModelChoice): void;
}

/** The session's model, or the one that a new session will start with. */
export function useModel(id: string | null): ModelState {
  const usual = useSettings(({ models }) => models);
  const ofSession = useSession(({ state }) => state.model);
  const [picked, pick] = useState<ModelChoice>();
  const choice = id ? ofSession : picked;
  const chosen = useQuery('models.status', choice ? { choice } : null, usual).data;
  const status = useLastKnown(choice ? chosen : usual);
  return {
    choice,
    status,
    choose: (model) => (id ? void attempt(call('session.setModel', { id, model })) : pick(model)),
  };
}

export function ModelButton({ model: { choice, status, choose } }: { model: ModelState }): ReactNode {
  const isSample = useIsSample();
  const [isOpen, setOpen] = useState(false);
  const canPick = !isSample && Boolean(choice || status?.saved.length || !status?.generator.problem);
  const open = (): void => (canPick ? setOpen(true) : openSettings('models'));
  useCommand('model.pick', open);
  if (!status || isSample === undefined) return null;

  const { generator, router } = status;
  const model = generator.problem ? choice?.model : generator.endpoint?.model;
  const effort = router && !choice?.effort ? undefined : generator.effort;
  const parts = [model, effort === 'off' ? 'no thinking' : effort, router && 'routed'];
  const name = isSample ? 'Scripted model' : model ? parts.filter(Boolean).join(', ') : 'No model';

  function close(): void {
    setOpen(false);
    runCommand('composer.focus');
  }

  return (
    <Popover.Root open={isOpen} onOpenChange={(next) => (next ? open() : close())}>
      <Popover.Trigger render={<Button variant="ghost" className={styles.chip} aria-label={`Model: ${name}`} />}>
        <span>{name}</span>
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Positioner
          side="top"
          align="start"
          sideOffset={4}
          collisionPadding={8}
          collisionAvoidance={{ align: 'shift' }}
          className={styles.layer}
        >
          <Popover.Popup className={styles.picker} aria-label="Choose a model" finalFocus={false}>
            <ModelPicker current={generator} onChoose={choose} onClose={close} />
          </Popover.Popup>
        </Popover.Positioner>
      </Popover.Portal>
    </Popover.Root>
  );
}
