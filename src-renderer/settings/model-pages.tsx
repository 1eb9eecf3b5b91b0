import { Pencil, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ProviderStatus } from '#shared/api/models.ts';
import type { Settings } from '#shared/settings.ts';
import { setDefaultModel, useSettings } from '../state/settings-store.ts';
import { attempt } from '../state/toast.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { Notice } from '../ui/states.tsx';
import { CatalogSection } from './catalog-section.tsx';
import { removeEndpoint } from './connect.ts';
import { SavedChoice, Section } from './controls.tsx';
import { EndpointForm } from './endpoint-form.tsx';
import styles from './settings.module.css';

const fallbacks = [
  { value: 'pause', label: 'Pause and ask me' },
  { value: 'generator', label: 'Let the model choose', description: 'The timeline marks each step where it did.' },
];
const lacksKey = ({ needsKey, hasKey }: ProviderStatus): boolean => needsKey && !hasKey;

export function ModelsPage(): ReactNode {
  const models = useSettings((store) => store.models);
  const saved = models?.saved ?? [];
  const [editing, setEditing] = useState(() => saved.find((provider) => provider.isDefault && lacksKey(provider)));
  const [forms, setForms] = useState(0);
  const edited = saved.find(({ name }) => name === editing?.name);

  function edit(provider: ProviderStatus | undefined): void {
    setEditing(provider);
    setForms(forms + 1);
  }

  return (
    <>
      {models?.generator.fromEnvironment && (
        <Notice>
          Environment variables set part of the default model ({models.generator.endpoint?.model}), and they outrank
          what is saved here.
        </Notice>
      )}
      {saved.length > 0 && (
        <ul className={styles.providers} aria-label="Saved providers">
          {saved
            .toSorted((a, b) => a.label.localeCompare(b.label))
            .map((provider) => (
              <SavedProvider
                key={provider.name}
                provider={provider}
                onEdit={() => edit(provider)}
                onRemove={() => attempt(removeEndpoint(provider.name)).then(() => edit(undefined))}
              />
            ))}
        </ul>
      )}
      <Section title={edited ? `Change ${edited.label}` : 'Add a provider'}>
        <EndpointForm
          key={forms}
          purpose="generator"
          endpoint={edited?.endpoint}
          onSaved={() => setEditing(undefined)}
        />
      </Section>
      <CatalogSection />
    </>
  );
}

interface SavedProviderProps {
  provider: ProviderStatus;
  onEdit(): void;
  onRemove(): void;
}

function SavedProvider({ provider, onEdit, onRemove }: SavedProviderProps): ReactNode {
  const { name, label, endpoint, isDefault } = provider;
  // A key cannot be shown again, so it is not removed by one stray click.
  const [isRemoving, setRemoving] = useState(false);
  return (
    <li className={styles.item}>
      <span>
        {label}
        <small title={endpoint.baseUrl}>
          {endpoint.model}
          {lacksKey(provider) && <span className={styles.problem}> · needs its key</span>}
        </small>
      </span>
      {isRemoving ? (
        <>
          <Button size="small" variant="danger" onClick={onRemove}>
            Remove it and its key
          </Button>
          <Button size="small" autoFocus onClick={() => setRemoving(false)}>
            Keep
          </Button>
        </>
      ) : (
        <>
          {isDefault ? (
            <small>Default</small>
          ) : (
            <Button size="small" variant="ghost" onClick={() => attempt(setDefaultModel({ provider: name }))}>
              Make default
            </Button>
          )}
          <IconButton size="small" icon={Pencil} label={`Change ${label}`} onClick={onEdit} />
          <IconButton size="small" icon={Trash2} label={`Remove ${label}`} onClick={() => setRemoving(true)} />
        </>
      )}
    </li>
  );
}

export function RouterPage({ settings }: { settings: Settings }): ReactNode {
  const status = useSettings(({ models }) => models?.router);
  return (
    <>
      <div className={styles.row}>
        <p className={styles.help}>
          {status ? 'The router is on.' : 'The router is optional, and is off.'} It is a small decision model that picks
          each tool, so that your model only fills in the arguments.
        </p>
        {settings.router && <Button onClick={() => attempt(removeEndpoint())}>Turn off</Button>}
      </div>
      {status?.fromEnvironment && (
        <Notice>Environment variables set part of this, and they outrank what is saved here.</Notice>
      )}
      <EndpointForm purpose="router" endpoint={status?.endpoint ?? settings.router} />
      <SavedChoice
        label="When the router is unsure or out of reach"
        path={['routerFallback']}
        value={settings.routerFallback}
        options={fallbacks}
      />
    </>
  );
}
