import type { PageEvent, PageOrder } from '#shared/api/preview.ts';

/** A front end's Chromium, in which each session may have one page. */
export interface Browser {
  order(sessionId: string, order: PageOrder): Promise<unknown>;
  /** It is heard until the page is closed. */
  listen(sessionId: string, listener: (event: PageEvent) => void): void;
}

/** Sends a command of the DevTools protocol to a page. */
export type Send = <Result>(method: string, params?: object) => Promise<Result>;
