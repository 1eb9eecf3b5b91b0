import type { ReactNode } from 'react';
import type { CallDetail } from '#shared/api/sessions.ts';
import type { Attachment, JsonObject } from '#shared/events/index.ts';
import { formatBytes } from '#shared/format.ts';
import { type Call, isUnderway } from '#shared/session/calls.ts';
import { CallChangesView } from '../../changes/call-changes.tsx';
import { call as ask } from '../../state/connection.ts';
import { useQuery } from '../../state/use-query.ts';
import { Picture } from '../../ui/picture.tsx';
import { EmptyState } from '../../ui/states.tsx';
import { CodeView, CommandOutput, DiffEditor } from '../code/on-demand.ts';
import { Hint, Loaded, Scroller, Verbatim } from '../parts.tsx';
import styles from './call.module.css';

/** The ways to look at a call, by name, the most telling first. */
export function viewsOf(id: string, call: Call, detail: CallDetail): Map<string, ReactNode> {
  const { id: callId, effect, result: finished } = call;
  const { result, fullOutput, terminal, images, arguments: input } = detail;
  const path = String(input.path ?? '');
  const lines = finished?.read && result !== undefined ? numberedLines(result) : undefined;
  const views = new Map<string, ReactNode>();

  // A call that waits for a command, or types into it, has no stream but that command's.
  const streamId = finished?.continues ?? callId;
  const mayPrint = effect === 'command' && isUnderway(call);
  const hasStream = terminal?.text || mayPrint || streamId !== callId;
  if (hasStream) {
    const read = async (): Promise<CallDetail['terminal']> =>
      (await ask('call.detail', { id, callId: streamId })).terminal;
    views.set('Output', <CommandOutput callId={streamId} read={read} />);
  }
  if (images.length > 0) views.set('Image', <Images id={id} images={images} />);
  if (lines) views.set('File', <CodeView label={path} path={path} {...lines} />);
  if (call.change) views.set('Diff', <WrittenDiff id={id} callId={callId} path={call.change.path} />);
  if (call.changedPaths?.length) views.set('Changes', <CommandChanges id={id} callId={callId} />);
  if (result !== undefined) views.set('Sent to model', <CodeView label="What the model was given" text={result} />);
  if (hasStream) views.set('Whole text', <WholeOutput id={id} callId={streamId} state={call.state} />);
  else if (fullOutput !== undefined)
    views.set('Whole text', <CodeView label="The whole output" text={fullOutput} firstLine={1} />);
  return views.set('Arguments', <Arguments input={input} />);
}

function WholeOutput({ id, callId, state }: { id: string; callId: string; state: Call['state'] }): ReactNode {
  const query = useQuery('call.output', { id, callId }, state);
  return <Loaded query={query}>{(text) => <CodeView label="The whole output" text={text} firstLine={1} />}</Loaded>;
}

function WrittenDiff(call: { id: string; callId: string; path: string }): ReactNode {
  return (
    <Loaded query={useQuery('changes.versions', call)}>
      {(versions) =>
        versions.kind === 'text' ? (
          <DiffEditor path={call.path} before={versions.before} after={versions.after} />
        ) : (
          <EmptyState>{versions.kind === 'unavailable' ? versions.why : 'This file is not text.'}</EmptyState>
        )
      }
    </Loaded>
  );
}

function CommandChanges(call: { id: string; callId: string }): ReactNode {
  return (
    <Loaded query={useQuery('changes.ofCall', call)}>
      {(changes) => (
        <Scroller>
          <CallChangesView changes={changes} />
        </Scroller>
      )}
    </Loaded>
  );
}

/** The file in the result of a `read`, without the numbers that the model was given. */
function numberedLines(result: string): { text: string; firstLine: number } | undefined {
  const lines = [...result.matchAll(/^(\d+)\|([^\n]*)/gm)];
  return lines[0] && { text: lines.map((line) => line[2]).join('\n'), firstLine: Number(lines[0][1]) };
}

function Arguments({ input }: { input: JsonObject }): ReactNode {
  const entries = Object.entries(input);
  if (entries.length === 0) return <EmptyState>The call had no arguments.</EmptyState>;
  return (
    <Scroller>
      <dl className={styles.list}>
        {entries.map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              <Verbatim
                text={typeof value === 'string' && value ? value : JSON.stringify(value, null, 2)}
                limit={4000}
                code
              />
            </dd>
          </div>
        ))}
      </dl>
    </Scroller>
  );
}

function Images({ id, images }: { id: string; images: Attachment[] }): ReactNode {
  return (
    <Scroller>
      <div className={styles.list}>
        {images.map((image) => (
          <Image key={image.artifact} id={id} image={image} />
        ))}
      </div>
    </Scroller>
  );
}

function Image({ id, image: { artifact, name, mime, bytes } }: { id: string; image: Attachment }): ReactNode {
  const query = useQuery('attachment.read', { id, artifact });
  return (
    <figure className={styles.image}>
      <Loaded query={query}>{(data) => <Picture data={data} mime={mime} alt={name} />}</Loaded>
      <Hint>
        {name} · {formatBytes(bytes)}
      </Hint>
    </figure>
  );
}
