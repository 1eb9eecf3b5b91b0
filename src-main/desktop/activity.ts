import { app, type BrowserWindow, dialog, Notification, powerSaveBlocker } from 'electron';
import type { SessionSummary } from '#shared/api/sessions.ts';
import { count } from '#shared/format.ts';
import { isExploration } from '#shared/session/exploration.ts';
import { bringForward, push } from './window.ts';

const news: Partial<Record<SessionSummary['status'], string>> = {
  approval: 'Waiting for your approval',
  question: 'Waiting for your answer',
  review: 'A call needs your review',
  failed: 'The run failed',
  resting: 'The run has ended',
};

/** Ties running sessions to the desktop: it stays awake for them, tells of their end, and asks before cutting them short. */
export class Activity {
  readonly #window: BrowserWindow;
  readonly #working = new Set<string>();
  /** Held so that a click still arrives, and closed when the session moves on. */
  readonly #notifications = new Map<string, Notification>();
  #sleepBlocker: number | undefined;

  constructor(window: BrowserWindow) {
    this.#window = window;
  }

  update({ id, title, status }: SessionSummary): void {
    if (isExploration(id)) return;
    if (status === 'working') {
      this.#working.add(id);
      this.#notifications.get(id)?.close();
      this.#notifications.delete(id);
    } else if (this.#working.delete(id) && !this.#window.isFocused()) {
      this.#notify(id, title, news[status]);
    }
    this.#keepAwake();
  }

  coreStopped(): void {
    for (const id of this.#working) this.#notify(id, 'A run was interrupted', 'Open the session to review it');
    this.#working.clear();
    this.#keepAwake();
  }

  async mayQuit(): Promise<boolean> {
    if (this.#working.size === 0) return true;
    bringForward(this.#window);
    const { response } = await dialog.showMessageBox(this.#window, {
      type: 'warning',
      message: `${count(this.#working.size, 'session is', 'sessions are')} still working.`,
      detail: 'Quitting stops the work and any command it is running. You can continue it later.',
      buttons: ['Keep working', 'Stop and quit'],
      defaultId: 0,
      cancelId: 0,
    });
    return response === 1;
  }

  #notify(id: string, title: string, body: string | undefined): void {
    if (!body) return;
    const notification = new Notification({ title: title || app.name, body });
    notification.on('click', () => {
      bringForward(this.#window);
      push(this.#window, 'desktop.showSession', { id });
    });
    notification.show();
    this.#notifications.set(id, notification);
  }

  #keepAwake(): void {
    if (this.#working.size > 0) {
      this.#sleepBlocker ??= powerSaveBlocker.start('prevent-app-suspension');
    } else if (this.#sleepBlocker !== undefined) {
      powerSaveBlocker.stop(this.#sleepBlocker);
      this.#sleepBlocker = undefined;
    }
  }
}
