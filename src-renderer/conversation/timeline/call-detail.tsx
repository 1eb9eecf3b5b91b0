import { diffLines } from 'diff';
import { PanelRight } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import type { JsonObject } from '#shared/events/index.ts';
import { clip } from '#shared/format.ts';
import { type CallState, isUnderway } from '#shared/session/calls.ts';
import { inspect } from '../../state/layout-store.ts';
import { useSessionId } from '../../state/status.ts';
import { useQuery } from '../../state/use-query.ts';
import { Button } from '../../ui/button.tsx';
import { DiffView } from '../../ui/diff-view.tsx';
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
  const diff = useMemo(() => call.change && data && diffOf(data.arguments), [call.change, data]);
  const result = call.tool === 'note' || state === 'unknown' ? call.text : (data?.result ?? call.text);
  const isTargetCut = call.target.length > shortTargetLength || call.target.includes('\n');
  return (
    <>
      {isTargetCut && <Output>{call.target}</Output>}
      {diff ? (
        <Well>
          <DiffView diff={diff} />
        </Well>
      ) : (
        result && !isUnderway({ state }) && <Output>{clip(result, shownLength).replace(/^\n+/, '')}</Output>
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

/** What a `write` or an `edit` asked for. The arguments do not say where in the file that is, so there is no hunk header. */
function diffOf({ old_str: before = '', new_str, file_text }: JsonObject): string {
  const lines = (text: unknown): string => clip(String(text), shownLength).replace(/(?<=[^\n])$/, '\n');
  return diffLines(lines(before), lines(file_text ?? new_str ?? ''))
    .map(({ value, added, removed }) => value.replace(/[^\n]*\n/g, `${added ? '+' : removed ? '-' : ' '}$&`))
    .join('');
}
