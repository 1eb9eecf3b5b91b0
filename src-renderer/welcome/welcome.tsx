import { Check, Folder, FolderOpen, Play, Plug } from 'lucide-react';
import type { ReactNode } from 'react';
import icon from '../../resources/icon.svg';
import { runCommand } from '../state/commands.ts';
import { startIn, useFolderName, useRecentFolders } from '../state/folders.ts';
import { openSettings } from '../state/layout-store.ts';
import { useSettings } from '../state/settings-store.ts';
import { attempt } from '../state/toast.ts';
import { Button } from '../ui/button.tsx';
import styles from './welcome.module.css';

export function Welcome(): ReactNode {
  const folderName = useFolderName();
  const models = useSettings((store) => store.models);
  const recentFolders = useRecentFolders();
  return (
    <div className={styles.welcome}>
      <div className={styles.column}>
        <img src={icon} alt="" width={48} height={48} />
        <h2>Welcome to Belay</h2>
        <p className={styles.lead}>
          A coding agent that keeps your words, records every call before it acts, and tells you when it does not know.
        </p>

        <Step title="Your project" text="Pick a folder, or drop one on this window.">
          <Button variant="primary" icon={FolderOpen} onClick={() => runCommand('folder.open')}>
            Open a folder
          </Button>
        </Step>
        <Step
          title="Your model"
          text={
            models?.ready ? `Using ${models.generator.endpoint?.model}.` : 'One API key, or a server on this machine.'
          }
        >
          <Button icon={models?.ready ? Check : Plug} onClick={() => openSettings('models')}>
            {models?.ready ? 'Change model' : 'Connect a model'}
          </Button>
        </Step>
        <Step title="Just looking?" text="Watch a scripted model fix a bug. No key needed.">
          <Button icon={Play} onClick={() => runCommand('sample.start')}>
            Try the sample
          </Button>
        </Step>

        {recentFolders.length > 0 && (
          <section className={styles.recents} aria-label="Recent folders">
            <h3>Recent folders</h3>
            {recentFolders.slice(0, 5).map((path) => (
              <button type="button" key={path} title={path} onClick={() => attempt(startIn(path))}>
                <Folder />
                <span>{folderName(path)}</span>
                <small>{path}</small>
              </button>
            ))}
          </section>
        )}
      </div>
    </div>
  );
}

function Step({ title, text, children }: { title: string; text: string; children: ReactNode }): ReactNode {
  return (
    <div className={styles.step}>
      <div>
        <h3>{title}</h3>
        <p>{text}</p>
      </div>
      {children}
    </div>
  );
}
