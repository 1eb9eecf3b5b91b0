import type { ReactNode } from 'react';
import type { Settings } from '#shared/settings.ts';
import { changeSetting, useSettings } from '../state/settings-store.ts';
import { attempt } from '../state/toast.ts';
import { Button } from '../ui/button.tsx';
import { Switch } from '../ui/fields.tsx';
import { Choices } from './controls.tsx';
import { EndpointForm } from './endpoint-form.tsx';
import styles from './settings.module.css';

const fallbacks = [
  { value: 'pause', label: 'Pause and ask me' },
  { value: 'generator', label: 'Let the model choose', description: 'The timeline marks each step where it did.' },
];

export function ModelsPage({ settings: { generator } }: { settings: Settings }): ReactNode {
  return (
    <>
      <EndpointForm purpose="generator" />
      {generator && (
        <Switch
          label="Let the model think first (slower, and costs more; not used with a router)"
          checked={generator.thinking ?? false}
          onChange={(thinking) => attempt(changeSetting(['generator', 'thinking'], thinking))}
        />
      )}
    </>
  );
}

export function RouterPage({ settings }: { settings: Settings }): ReactNode {
  const isOn = useSettings(({ models }) => models?.router !== undefined);
  return (
    <>
      <div className={styles.row}>
        <p className={styles.help}>
          {isOn ? 'The router is on.' : 'The router is optional, and is off.'} It is a small decision model that picks
          each tool, so that your model only fills in the arguments.
        </p>
        {settings.router && <Button onClick={() => attempt(changeSetting(['router'], undefined))}>Turn off</Button>}
      </div>
      <EndpointForm purpose="router" />
      <Choices
        label="When the router is unsure or out of reach"
        path={['routerFallback']}
        value={settings.routerFallback}
        options={fallbacks}
      />
    </>
  );
}
