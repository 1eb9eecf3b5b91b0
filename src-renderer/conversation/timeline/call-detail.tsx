import { FileText, PanelRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { clip } from '#shared/format.ts';
import { type CallState, isUnderway } from '#shared/session/calls.ts';
import { CallChangesView } from '../../changes/call-changes.tsx';
import { inspect, showFile } from '../../state/layout-store.ts';
import { useSessionId } from '../../state/status.ts';
import { useQuery } from '../../state/use-query.ts';
import { Button } from '../../ui/button.tsx';
import { LinkedText, useFile } from '../../ui/file-link.tsx';
import { Output, Well } from '../parts/output.tsx';
import type { ShownCall } from './rows.ts';
import { StepActions } from './step-actions.tsx';
import { StoredAttachments } from './stored-attachments.tsx';
import { type Found, useView } from './view-store.ts';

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
  const isTargetCut = call.target.length > shortTargetLength || /\n|^cd /.test(call.target);
  const found = useView((view) => (view.found?.callId === call.id ? view.found : undefined));
  const file = useFile(call.change?.path ?? call.result?.read?.path);
  return (
    <>
      {(isTargetCut || found?.part === 'target') && (
        <Output data-searched={found?.part === 'target' ? '' : undefined}>{call.target}</Output>
      )}
      {changes && hasChanges && (
        <Well>
          <CallChangesView changes={changes} bare={!!call.change} />
        </Well>
      )}
      {(found?.part === 'output' || found?.part === 'diff') && (
        <FoundLines callId={call.id} part={found.part} found={found} />
      )}
      {found?.part === 'text' && <Output data-searched="">{call.userNote ?? call.text}</Output>}
      {result && !isUnderway({ state }) && !(call.change && hasChanges) && (!found || found.part === 'target') && (
        <Output>
          <LinkedText text={clip(result, shownLength).replace(/^\n+/, '')} />
        </Output>
      )}
      {data && <StoredAttachments attachments={data.images} />}
      {call.userNote && <p>Your note: {call.userNote}</p>}
      <StepActions id={call.id} step={call.step}>
        {file && (
          <Button
            variant="ghost"
            size="small"
            icon={FileText}
            onClick={() => showFile({ path: file, line: firstLineOf(data?.result) })}
          >
            Open the file
          </Button>
        )}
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

/** The results of `read` and `edit` number their lines, as in `12|text`. */
function firstLineOf(result = ''): number | undefined {
  return Number(/^(\d+)\|/m.exec(result)?.[1]) || undefined;
}

/** The match may lie anywhere in an output of many megabytes, so the row shows the lines around it. */
function FoundLines({
  callId,
  part,
  found: { query, index },
}: {
  callId: string;
  part: 'output' | 'diff';
  found: Found;
}): ReactNode {
  const { data, failure } = useQuery('call.excerpt', { id: useSessionId(), callId, part, query, index });
  if (!data) return failure && <p>{failure.message}</p>;
  return (
    <>
      <p>
        {part === 'diff' ? 'Among the changed lines' : `Around line ${data.line.toLocaleString('en')} of the output`}
      </p>
      <Output data-searched={data.index}>{data.text}</Output>
    </>
  );
}
