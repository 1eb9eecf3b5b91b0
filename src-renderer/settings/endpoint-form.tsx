import { CircleCheck, Radar } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ModelRole, ProviderChoice } from '#shared/api/models.ts';
import { messageOf } from '#shared/errors.ts';
import type { Endpoint } from '#shared/model-settings.ts';
import { call } from '../state/connection.ts';
import { openSettings } from '../state/layout-store.ts';
import { changeSetting, reloadSettings, useSettings } from '../state/settings-store.ts';
import { attempt } from '../state/toast.ts';
import { useQuery } from '../state/use-query.ts';
import { Button } from '../ui/button.tsx';
import { Labelled, TextField } from '../ui/fields.tsx';
import { Select } from '../ui/menu.tsx';
import { ErrorState, Notice, Spinner } from '../ui/states.tsx';
import { ModelList } from './model-list.tsx';
import styles from './settings.module.css';

type Outcome = { kind: 'busy' | 'saved' | 'plain' | 'broken'; text: string };

/** Sets up the generator or the router. The choice is saved once the model has really answered. */
export function EndpointForm({ purpose }: { purpose: ModelRole }): ReactNode {
  const { data, failure, reload } = useQuery('models.providers', {});
  if (failure) return <ErrorState failure={failure} onRetry={reload} />;
  return data && <Form purpose={purpose} providers={data[purpose]} />;
}

function Form({ purpose, providers }: { purpose: ModelRole; providers: ProviderChoice[] }): ReactNode {
  const saved = useSettings(({ settings }) => settings?.[purpose]);
  const status = useSettings(({ models }) => models?.[purpose]);
  const keys = useQuery('desktop.keys', {});
  const [endpoint, setEndpoint] = useState<Endpoint>(status?.endpoint ?? saved ?? presetOf(providers[0]));
  const [key, setKey] = useState('');
  const [models, setModels] = useState<string[]>([]);
  const [outcome, setOutcome] = useState<Outcome>();
  const address = URL.parse(endpoint.baseUrl.trim());
  const hasKey = Boolean(address && keys.data?.origins.includes(address.origin));
  const needsKey = providers.find(({ id }) => id === endpoint.provider)?.needsKey;
  const other = providers.find((preset) => !preset.baseUrl);
  const isBusy = outcome?.kind === 'busy';

  function edit(change: Partial<Endpoint>): void {
    setEndpoint({ ...endpoint, ...change });
    setOutcome(undefined);
    if (change.baseUrl !== undefined) setModels([]);
  }

  function choose(next: Endpoint): void {
    edit(next);
    // A key that was typed for one provider must not go to the next.
    setKey('');
  }

  /** A hosted provider is known by its address, while a local server keeps its kind on any port. */
  function editAddress(baseUrl: string): void {
    const known = providers.find(
      (preset) => preset.baseUrl && URL.parse(preset.baseUrl)?.origin === URL.parse(baseUrl)?.origin,
    );
    edit({ baseUrl, provider: (known ?? (needsKey ? other : undefined))?.id ?? endpoint.provider });
  }

  async function storeKey(value: string): Promise<void> {
    await call('desktop.setKey', { baseUrl: endpoint.baseUrl.trim(), key: value });
    setKey('');
    await reloadKeys();
  }

  function reloadKeys(): Promise<unknown> {
    keys.reload();
    return reloadSettings();
  }

  async function connect(): Promise<Outcome> {
    if (!address?.protocol.startsWith('http')) throw new Error('The address has to begin with https:// or http://.');
    if (key.trim()) await storeKey(key);
    // For a server of no known kind, the core goes by the model's name.
    const provider = endpoint.provider === other?.id ? undefined : endpoint.provider;
    const tried = { provider, baseUrl: endpoint.baseUrl.trim(), model: endpoint.model.trim() };
    const { models, problem, elapsedMs } = await call('models.test', { role: purpose, endpoint: tried });
    setModels(models);
    if (key.trim() && problem?.code === 'BadKey') await call('desktop.undoSetKey', {}).then(reloadKeys);
    if (!tried.model && models.length > 0)
      return { kind: 'plain', text: 'The server answered. Choose one of its models.' };
    if (problem || !tried.model)
      throw new Error(problem?.message ?? 'The server lists no models. Type the name of one.');
    // Settings such as the context size belong to the model they were made for.
    const isSame = saved?.baseUrl === tried.baseUrl && saved.model === tried.model;
    await changeSetting([purpose], { ...(isSame && saved), ...tried });
    return { kind: 'saved', text: `Saved. ${tried.model} answered in ${(elapsedMs / 1000).toFixed(1)} s.` };
  }

  async function findLocal(): Promise<Outcome> {
    const servers = await call('models.findLocal', {});
    const [first] = servers;
    if (!first)
      return {
        kind: 'plain',
        text: 'No model server answered on this machine’s usual ports. Start one, or type its address.',
      };
    choose({ provider: first.provider, baseUrl: first.baseUrl, model: first.models[0] ?? '' });
    setModels(first.models);
    return {
      kind: 'plain',
      text: `Found ${servers.map(({ label, baseUrl }) => `${label} at ${baseUrl}`).join(', and ')}.`,
    };
  }

  async function report(text: string, work: () => Promise<Outcome>): Promise<void> {
    if (isBusy) return;
    setOutcome({ kind: 'busy', text });
    setOutcome(await work().catch((error): Outcome => ({ kind: 'broken', text: messageOf(error) })));
  }

  const test = (): Promise<void> => report('Asking the server…', connect);
  const keyHint = keys.data?.persistent
    ? 'Encrypted by your system, and sent only to this address.'
    : 'This system has no keyring to encrypt it with, so it is kept only until Belay quits.';

  return (
    <div className={styles.form}>
      {status?.fromEnvironment && (
        <Notice>Environment variables set part of this, and they outrank what is saved here.</Notice>
      )}
      <div className={styles.provider}>
        <Labelled label="Provider">
          {({ id }) => (
            <Select
              id={id}
              label="Provider"
              value={endpoint.provider ?? ''}
              options={providers.map(({ id, label }) => ({ value: id, label }))}
              onChange={(chosen) => choose(presetOf(providers.find(({ id }) => id === chosen)))}
            />
          )}
        </Labelled>
        <Labelled label="Address">
          {(control) => (
            <TextField
              {...control}
              value={endpoint.baseUrl}
              placeholder="https://…/v1"
              onChange={({ target }) => editAddress(target.value)}
              onEnter={test}
            />
          )}
        </Labelled>
      </div>
      <Labelled label="API key" hint={keys.data && keyHint}>
        {(control) => (
          <div className={styles.row}>
            <TextField
              {...control}
              type="password"
              value={key}
              placeholder={
                hasKey
                  ? 'A key is stored. Paste another to replace it.'
                  : needsKey
                    ? 'Paste your key'
                    : 'Only if the server wants one'
              }
              onChange={({ target }) => setKey(target.value)}
              onEnter={test}
            />
            {hasKey && <Button onClick={() => attempt(storeKey(''))}>Forget key</Button>}
          </div>
        )}
      </Labelled>
      <Labelled label="Model">
        {(control) => (
          <TextField
            {...control}
            value={endpoint.model}
            placeholder="Leave empty to list the server’s models"
            onChange={({ target }) => edit({ model: target.value })}
            onEnter={test}
          />
        )}
      </Labelled>
      <ModelList models={models} typed={endpoint.model} onChoose={(model) => edit({ model })} />
      <div className={styles.row}>
        <Button variant="primary" onClick={test}>
          {endpoint.model.trim() ? 'Test and save' : 'List models'}
        </Button>
        {purpose === 'generator' && (
          <Button icon={Radar} onClick={() => report('Looking on this machine…', findLocal)}>
            Find a local server
          </Button>
        )}
      </div>
      {outcome && <OutcomeLine {...outcome} />}
    </div>
  );
}

function OutcomeLine({ kind, text }: Outcome): ReactNode {
  if (kind === 'plain' || kind === 'broken') return <Notice tone={kind}>{text}</Notice>;
  return (
    <p className={styles.outcome} role="status">
      {kind === 'busy' ? <Spinner /> : <CircleCheck />}
      {text}
      {kind === 'saved' && (
        <Button size="small" onClick={() => openSettings(null)}>
          Done
        </Button>
      )}
    </p>
  );
}

function presetOf(provider: ProviderChoice | undefined): Endpoint {
  return { provider: provider?.id, baseUrl: provider?.baseUrl ?? '', model: provider?.model ?? '' };
}
