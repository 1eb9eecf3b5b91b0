import * as z from 'zod';
import { type PageSize, pageSizes } from '../page.ts';
import { sessionId as id, takes } from './method.ts';

export interface ConsoleEntry {
  /** It grows with each entry. */
  number: number;
  level: 'log' | 'warning' | 'error';
  text: string;
  /** How often it came in a row. */
  times: number;
}

/** A session's page, with its secrets masked. */
export interface PageState {
  url: string;
  size: PageSize;
  isLoading: boolean;
  /** Why nothing can be shown, such as a server that does not answer. */
  problem?: string;
  console: ConsoleEntry[];
}

export interface PickedElement {
  url: string;
  selector: string;
  html: string;
}

export const previewMethods = {
  /** The ports at which the session's own commands listen. */
  'preview.servers': takes({ id }).gives<number[]>(),
  'preview.state': takes({ id }).gives<PageState | null>(),
  /** An empty `url` reloads. Another server on this machine opens only with `admit`, and is otherwise named in the answer. */
  'preview.open': takes({ id, url: z.string().max(8000), admit: z.boolean().optional() }).gives<{ foreign?: string }>(),
  'preview.back': takes({ id }).gives(),
  'preview.resize': takes({ id, size: z.enum(pageSizes) }).gives(),
  /** Answers when the user has clicked an element of the page, or with null when they give up. */
  'preview.pick': takes({ id }).gives<PickedElement | null>(),
  'preview.stopPicking': takes({ id }).gives(),
  /** The page's cookies and storage go with it. */
  'preview.close': takes({ id }).gives(),
};

export interface PreviewPushes {
  'preview.changed': { id: string; page: PageState | null };
}

/** What the core has the app's Chromium do with a session's page. */
export type PageOrder =
  /** Every connection goes through the proxy. `events` are those of the DevTools protocol that the core wants. */
  | { action: 'create'; proxyPort: number; events: string[] }
  | { action: 'resize'; size: PageSize }
  /** A command of the DevTools protocol, with points in the page's own pixels. */
  | { action: 'send'; method: string; params: object }
  /** Gives a PNG in base64. */
  | { action: 'screenshot' }
  | { action: 'close'; keepsStorage: boolean };

export interface PageEvent {
  method: string;
  params: unknown;
  /** It comes from a worker, or from a frame that has a process of its own. */
  isNested: boolean;
}
