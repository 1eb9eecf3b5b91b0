import type { IBufferLine, ILink, ILinkProvider, Terminal } from '@xterm/xterm';
import { call } from '../state/connection.ts';
import { mentionsIn } from '../state/file-mentions.ts';
import { currentWorkspace, showFile } from '../state/layout-store.ts';

const maxWrappedRows = 10;

/** Makes the workspace's files in a terminal's text open on Ctrl+click. */
export function fileLinks(terminal: Terminal): ILinkProvider {
  async function linksAt(row: number): Promise<ILink[]> {
    const workspace = currentWorkspace();
    if (!workspace) return [];
    const { text, cells } = unwrappedLine(terminal, row);
    const links = mentionsIn(text).map(async ({ path, line, start, end }): Promise<ILink[]> => {
      const file = await call('file.resolve', { workspace, path });
      const [first, last] = [cells[start], cells[end - 1]];
      if (!file || !first || !last) return [];
      const activate = ({ ctrlKey, metaKey }: MouseEvent): unknown =>
        (ctrlKey || metaKey) && showFile({ path: file, line });
      return [{ text: file, range: { start: first, end: last }, activate }];
    });
    return (await Promise.all(links)).flat();
  }
  // It is asked as the pointer moves, so a failure only means no link.
  return { provideLinks: (row, give) => void linksAt(row).then(give, () => give(undefined)) };
}

/** The text of the line that passes through `row`, and the cell of each of its UTF-16 units. Both count from 1. */
function unwrappedLine(terminal: Terminal, row: number): { text: string; cells: { x: number; y: number }[] } {
  const lineAt = (y: number): IBufferLine | undefined => terminal.buffer.active.getLine(y - 1);
  let y = row;
  while (lineAt(y)?.isWrapped && row - y < maxWrappedRows) y--;
  let text = '';
  const cells = [];
  do {
    for (let x = 1; x <= terminal.cols; x++) {
      const cell = lineAt(y)?.getCell(x - 1);
      // The second half of a wide character has no width.
      if (cell?.getWidth()) text += cell.getChars() || ' ';
      while (cells.length < text.length) cells.push({ x, y });
    }
  } while (lineAt(++y)?.isWrapped && y - row < maxWrappedRows);
  return { text, cells };
}
