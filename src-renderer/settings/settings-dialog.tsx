import { Blocks, Cpu, FolderCog, Gauge, Layers, type LucideIcon, Palette, ShieldCheck, Split } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import type { Settings } from '#shared/settings.ts';
import { openSettings, type SettingsPage } from '../state/layout-store.ts';
import { reloadSettings, useSettings } from '../state/settings-store.ts';
import { Dialog } from '../ui/dialog.tsx';
import { ErrorState } from '../ui/states.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { ContextPage } from './context-page.tsx';
import { SavedChoice, SavedField } from './controls.tsx';
import { LimitsPage } from './limits-page.tsx';
import { McpSettings } from './mcp/mcp-settings.tsx';
import { ModelsPage, RouterPage } from './model-pages.tsx';
import { PermissionsPage, ProjectPage } from './permission-pages.tsx';
import styles from './settings.module.css';

const pages: {
  value: SettingsPage;
  label: string;
  icon: LucideIcon;
  Page(props: { settings: Settings }): ReactNode;
}[] = [
  { value: 'models', label: 'Model', icon: Cpu, Page: ModelsPage },
  { value: 'router', label: 'Router', icon: Split, Page: RouterPage },
  { value: 'permissions', label: 'Permissions', icon: ShieldCheck, Page: PermissionsPage },
  { value: 'project', label: 'This project', icon: FolderCog, Page: ProjectPage },
  { value: 'context', label: 'Context', icon: Layers, Page: ContextPage },
  { value: 'limits', label: 'Limits and prices', icon: Gauge, Page: LimitsPage },
  { value: 'mcp', label: 'MCP servers', icon: Blocks, Page: McpSettings },
  { value: 'appearance', label: 'Appearance', icon: Palette, Page: AppearancePage },
];

export function SettingsDialog({ page }: { page: SettingsPage }): ReactNode {
  const { settings, failure } = useSettings();
  const shown = pages.find(({ value }) => value === page);
  // An approval may have saved a rule since they were last read.
  useEffect(() => void reloadSettings(), []);
  return (
    <Dialog title="Settings" className={styles.dialog} onClose={() => openSettings(null)}>
      <Tabs label="Settings" orientation="vertical" value={page} tabs={pages} onChange={openSettings}>
        {failure ? (
          <ErrorState failure={failure} onRetry={reloadSettings} />
        ) : (
          <>
            <h3 className={styles.pageTitle}>{shown?.label}</h3>
            <div className={styles.page}>{settings && shown && <shown.Page settings={settings} />}</div>
          </>
        )}
      </Tabs>
    </Dialog>
  );
}

function AppearancePage({ settings }: { settings: Settings }): ReactNode {
  const options = [
    { value: 'system', label: 'Follow the system' },
    { value: 'light', label: 'Light' },
    { value: 'dark', label: 'Dark' },
  ];
  return (
    <>
      <SavedChoice label="Theme" path={['theme']} value={settings.theme} options={options} />
      <SavedField
        label="Editor command"
        path={['editor']}
        value={settings.editor}
        placeholder="For example: code --goto {file}:{line}"
        hint="Left empty, Belay looks for VS Code, Cursor, VSCodium, Zed, Sublime Text and IntelliJ IDEA."
      />
    </>
  );
}
