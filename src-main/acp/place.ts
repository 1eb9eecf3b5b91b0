import type { Connection } from '#core/api/index.ts';
import type { Editor } from './editor.ts';

/** One session, with the core that runs it and the editor that shows it. */
export interface Place {
  api: Connection;
  editor: Editor;
  id: string;
  workspace: string;
  /** The workspace as the editor spells it, which may be through a link. It knows its files by no other path. */
  folder: string;
}
