import { type ReactNode, useEffect, useRef, useState } from 'react';
import type { McpServerStatus } from '#shared/api/extensions.ts';
import { messageOf } from '#shared/errors.ts';
import { call } from '../../state/connection.ts';
import { useQuery } from '../../state/use-query.ts';
import { Button } from '../../ui/button.tsx';
import { Labelled, LabelledField, TextArea } from '../../ui/fields.tsx';
import { Notice, Spinner } from '../../ui/states.tsx';
import styles from './mcp.module.css';
import { ServerState, ServerTrouble } from './server-report.tsx';

interface Outcome {
  /** The draft that it is about. It is not shown beside any other. */
  draft: string;
  isTesting?: boolean;
  servers?: McpServerStatus[];
  error?: string;
}

export interface NewServer {
  text: string;
  name: string;
  inputs: Record<string, string>;
}

interface AddServerProps {
  workspace?: string;
  typed: NewServer;
  /** `undefined` once it has been added or given up. */
  onChange(typed: NewServer | undefined): void;
}

export function AddServer({ workspace, typed, onChange }: AddServerProps): ReactNode {
  const { text, name, inputs } = typed;
  const onDone = (): void => onChange(undefined);
  const [latest, setLatest] = useState<Outcome>();
  const asked = useQuery('mcp.inputs', text.includes('{input:') ? { text } : null).data ?? [];
  const pasted = { workspace, text, name: name.trim() || undefined, inputs };
  const draft = JSON.stringify(pasted);
  const outcome = latest?.draft === draft ? latest : undefined;
  const isBlank = text.trim() === '';
  const actions = useRef<HTMLDivElement>(null);
  // An outcome pushes the buttons down, and in a small window out of sight.
  useEffect(() => {
    if (outcome) actions.current?.scrollIntoView({ block: 'nearest' });
  }, [outcome]);

  const fail = (error: unknown): void => setLatest({ draft, error: messageOf(error) });
  const add = (): unknown => call('mcp.add', pasted).then(onDone, fail);
  function test(): void {
    setLatest({ draft, isTesting: true });
    call('mcp.test', pasted).then(
      (servers) => setLatest((now) => (now?.draft === draft ? { draft, servers } : now)),
      fail,
    );
  }

  return (
    <section className={styles.stack} aria-label="Add a server">
      <Labelled label="Config, command or address" hint="A config from Claude, Cursor or VS Code works as it is.">
        {(control) => (
          <TextArea
            {...control}
            autoFocus
            spellCheck={false}
            className={styles.paste}
            placeholder={'{ "mcpServers": { … } }\nnpx -y some-mcp-server\nhttps://example.com/mcp'}
            value={text}
            onChange={(event) => onChange({ ...typed, text: event.target.value })}
          />
        )}
      </Labelled>
      <LabelledField
        label="Name"
        hint="A config brings its own."
        value={name}
        onChange={(event) => onChange({ ...typed, name: event.target.value })}
        onEnter={add}
      />
      {asked.map(({ id, description }) => (
        <LabelledField
          key={id}
          label={description}
          type="password"
          value={inputs[id] ?? ''}
          onChange={(event) => onChange({ ...typed, inputs: { ...inputs, [id]: event.target.value } })}
        />
      ))}
      {outcome?.error && <Notice tone="broken">{outcome.error}</Notice>}
      {outcome?.servers?.map((server) => (
        <div key={server.name} className={styles.entry}>
          <div className={styles.head}>
            <strong>{server.name}</strong>
            <ServerState server={server} />
          </div>
          <ServerTrouble server={server} />
        </div>
      ))}
      <div ref={actions} className={styles.actions}>
        <Button variant="ghost" onClick={onDone}>
          Cancel
        </Button>
        <Button disabled={isBlank || outcome?.isTesting} onClick={test}>
          {outcome?.isTesting && <Spinner />}
          Test
        </Button>
        <Button variant="primary" disabled={isBlank} onClick={add}>
          Add
        </Button>
      </div>
    </section>
  );
}
