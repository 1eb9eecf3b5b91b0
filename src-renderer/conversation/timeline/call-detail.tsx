import { PanelRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { clip } from '#shared/format.ts';
import { type CallState, isUnderway } from '#shared/session/calls.ts';
import { CallChangesView } from '../../changes/call-changes.tsx';
import { inspect } from '../../state/layout-store.ts';
import { useSessionId } from '../../state/status.ts';
import { useQuery } from '../../state/use-query.ts';
import { Button } from '../../ui/button.tsx';
import { Output, Well } from '../parts/output.tsx';
import type { ShownCall } from './rows.ts';
import { StepActions } from './step-actions.tsx';
import { StoredAttachments } from './stored-attachments.tsx';

/** A row is for a glance. The inspector has the whole. */
const shownLength = 20_000;
/** About what a row's own line can show. */
const shortTargetLength = 60;

export function CallDetail({ call, state }: { call: ShownCall; state: CallState }): ReactNode {
  const id = useSessionId();
  const hasRecord = !['approval', 'approved', 'declined', 'refused', 'not_run'].includes(state);
  const { data } = useQuery('call.detail', hasRecord ? { id, callId: call.id } : null, state);
  const mayHaveChanged = hasRecord && call.effect !== 'none';
  const { data: changes } = useQuery(
    'changes.ofCall',
    mayHaveChanged ? { id, callId: call.id } : null,
    `${state} ${call.changedPaths?.length}`,
  );
  const hasChanges = !!changes && changes.files.length + changes.notCovered.length > 0;
  const result = call.tool === 'note' || state === 'unknown' ? call.text : (data?.result ?? call.text);
  const isTargetCut = call.target.length > shortTargetLength || call.target.includes('\n');
  return (
    <>
      {isTargetCut && <Output>{call.target}</Output>}
      {changes && hasChanges && (
        <Well>
          <CallChangesView changes={changes} bare={!!call.change} />
        </Well>
      )}
      {result && !isUnderway({ state }) && !(call.change && hasChanges) && (
        <Output>{clip(result, shownLength).replace(/^\n+/, '')}</Output>
      )}
      {data && <StoredAttachments attachments={data.images} />}
      {call.userNote && <p>Your note: {call.userNote}</p>}
      <StepActions id={call.id} step={call.step}>
        {hasRecord && (
          <Button
            variant="ghost"
            size="small"
            icon={PanelRight}
            onClick={() => inspect({ tab: 'call', callId: call.id })}
          >
            Open the whole call
          </Button>
        )}
      </StepActions>
    </>
  );
}
