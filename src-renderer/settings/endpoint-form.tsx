import { Radar } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type ProviderPreset, smallWindowAdvice } from '#shared/api/models.ts';
import { messageOf } from '#shared/errors.ts';
import type { Api, Endpoint, ModelRole } from '#shared/model-settings.ts';
import { call } from '../state/connection.ts';
import { useFieldDraft } from '../state/drafts.ts';
import { useQuery } from '../state/use-query.ts';
import { Button } from '../ui/button.tsx';
import { Labelled, LabelledField } from '../ui/fields.tsx';
import { Link } from '../ui/link.tsx';
import { Select } from '../ui/menu.tsx';
import { ErrorState } from '../ui/states.tsx';
import { testAndSave } from './connect.ts';
import { type Draft, draftOf, ownersOf, withAddress, withKey, withPreset } from './endpoint-draft.ts';
import { ModelList } from './model-list.tsx';
import { type Outcome, OutcomeLine } from './outcome-line.tsx';
import styles from './settings.module.css';

const formats: { value: Api | ''; label: string }[] = [
  { value: '', label: 'Automatic' },
  { value: 'chat', label: 'Chat completions' },
  { value: 'responses', label: 'OpenAI Responses' },
  { value: 'messages', label: 'Anthropic Messages' },
  { value: 'gemini', label: 'Gemini' },
];

interface FormProps {
  purpose: ModelRole;
  /** What is being changed. Without it the form starts blank. */
  endpoint: Endpoint | undefined;
  onSaved?(): void;
}

/** Sets up a provider or the router. */
export function EndpointForm(props: FormProps): ReactNode {
  const { data, failure, reload } = useQuery('models.presets', {});
  if (failure) return <ErrorState failure={failure} onRetry={reload} />;
  return data && <Form {...props} presets={data[props.purpose]} />;
}

function Form({ purpose, endpoint, presets, onSaved }: FormProps & { presets: ProviderPreset[] }): ReactNode {
  const isRouter = purpose === 'router';
  const usual = isRouter && presets[0] ? withPreset(draftOf(), presets[0], presets) : draftOf();
  const [draft, setDraft] = useFieldDraft(`${purpose}:${endpoint?.baseUrl}`, endpoint ? draftOf(endpoint) : usual, {
    owner: 'settings',
    secret: true,
  });
  const [models, setModels] = useState<string[]>([]);
  const [outcome, setOutcome] = useState<Outcome>();
  const preset = presets.find(({ id }) => id === draft.provider);
  const owners = draft.baseUrl ? [] : ownersOf(presets, draft.key);
  const hasFormat = !isRouter && (draft.api !== undefined || (draft.baseUrl !== '' && !preset?.baseUrl));

  function edit(next: Draft): void {
    setDraft(next);
    // What a test under way is about to say still belongs on screen.
    if (outcome?.kind !== 'busy') setOutcome(undefined);
    if (next.baseUrl !== draft.baseUrl) setModels([]);
  }

  async function connect(): Promise<Outcome> {
    const { models, model, problem, elapsedMs, windowTokens } = await testAndSave(purpose, draft);
    setModels(problem ? models : []);
    if (problem) return { kind: 'broken', text: problem.message };
    // The form is blank again, so that the next key is recognised afresh.
    setDraft(undefined);
    onSaved?.();
    const text = `Saved. ${model} answered in ${(elapsedMs / 1000).toFixed(1)} s.`;
    return { kind: 'saved', text: [text, smallWindowAdvice(windowTokens)].join(' ') };
  }

  async function findLocal(): Promise<Outcome> {
    const servers = await call('models.findLocal', {});
    const [first] = servers;
    if (!first) {
      const text = 'No model server answered on this machine’s usual ports. Start one, or type its address.';
      return { kind: 'plain', text };
    }
    setDraft(draftOf({ provider: first.provider, baseUrl: first.baseUrl, model: '' }));
    setModels(first.models);
    const found = servers.map(({ label, baseUrl }) => `${label} at ${baseUrl}`);
    return { kind: 'plain', text: `Found ${found.join(', and ')}.` };
  }

  async function report(text: string, work: () => Promise<Outcome>): Promise<void> {
    if (outcome?.kind === 'busy') return;
    setOutcome({ kind: 'busy', text });
    setOutcome(await work().catch((error): Outcome => ({ kind: 'broken', text: messageOf(error) })));
  }

  const test = (): Promise<void> => report('Asking the server…', connect);
  const setModel = (model: string): void => edit({ ...draft, model, isModelTyped: true });
  const isSaved = endpoint?.baseUrl === draft.baseUrl;

  return (
    <div className={styles.form}>
      <LabelledField
        label="API key"
        hint={<KeyHint preset={preset} />}
        type="password"
        autoFocus={!isRouter && !endpoint}
        value={draft.key}
        placeholder={isSaved ? 'Paste a key, or leave empty to keep the one in use' : keyPlaceholder(preset)}
        onChange={({ target }) => edit(withKey(draft, target.value, presets))}
        onEnter={test}
      />
      {owners.length > 1 && (
        <div className={styles.row}>
          <p className={styles.help}>Whose key is it?</p>
          {owners.map((owner) => (
            <Button key={owner.id} size="small" onClick={() => edit(withPreset(draft, owner, presets))}>
              {owner.label}
            </Button>
          ))}
        </div>
      )}
      <div className={styles.provider}>
        <Labelled label="Provider">
          {({ id }) => (
            <Select
              id={id}
              label="Provider"
              value={draft.provider ?? (draft.baseUrl ? 'Automatic' : 'Choose…')}
              options={presets.map(({ id, label }) => ({ value: id, label }))}
              onChange={(chosen) => {
                const next = presets.find(({ id }) => id === chosen);
                if (next) edit(withPreset(draft, next, presets));
              }}
            />
          )}
        </Labelled>
        <LabelledField
          label="Address"
          value={draft.baseUrl}
          placeholder="https://…/v1"
          onChange={({ target }) => edit(withAddress(draft, target.value, presets))}
          onEnter={test}
        />
      </div>
      <div className={hasFormat ? styles.provider : undefined}>
        {hasFormat && (
          <Labelled label="Format">
            {({ id }) => (
              <Select
                id={id}
                label="Format"
                value={draft.api ?? ''}
                options={formats}
                onChange={(api) => edit({ ...draft, api: api || undefined })}
              />
            )}
          </Labelled>
        )}
        <LabelledField
          label="Model"
          value={draft.model}
          placeholder="Leave empty, and Belay picks one"
          onChange={({ target }) => setModel(target.value)}
          onEnter={test}
        />
      </div>
      <ModelList models={models} typed={draft.model} onChoose={setModel} />
      <div className={styles.row}>
        <Button variant="primary" onClick={test}>
          Test and save
        </Button>
        {!isRouter && (
          <Button icon={Radar} onClick={() => report('Looking on this machine…', findLocal)}>
            Find a local server
          </Button>
        )}
      </div>
      {outcome && <OutcomeLine {...outcome} />}
    </div>
  );
}

function keyPlaceholder(preset: ProviderPreset | undefined): string {
  if (!preset) return 'Paste a key from any provider';
  return preset.needsKey ? 'Paste your key' : 'Only if the server wants one';
}

function KeyHint({ preset }: { preset: ProviderPreset | undefined }): ReactNode {
  const hasKeyring = useQuery('models.hasKeyring', {}).data;
  if (hasKeyring === undefined) return null;
  return (
    <>
      {hasKeyring
        ? 'Encrypted by your system, and sent only to the address below.'
        : 'This system has no keyring to encrypt it with, so it is kept only until Belay quits.'}{' '}
      {preset?.keyUrl && <Link href={preset.keyUrl}>Get a key</Link>}
    </>
  );
}
