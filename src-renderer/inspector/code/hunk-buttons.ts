import type { Hunk } from '#shared/api/changes.ts';
import styles from './editors.module.css';
import type { editor } from './monaco.ts';

const maxButtons = 200;

/** Puts a button at the right of each hunk, in the editor of the later version. They go when the editor does. */
export function addHunkButtons(view: editor.ICodeEditor, hunks: Hunk[], onUndo: (index: number) => void): void {
  const buttons = hunks.slice(0, maxButtons).map(({ line, added }, index) => {
    const button = Object.assign(document.createElement('button'), {
      type: 'button',
      className: styles.hunkButton,
      textContent: 'Undo',
      ariaLabel: `Undo the change at line ${line}`,
      onclick: () => onUndo(index),
    });
    view.addOverlayWidget({ getId: () => `hunk-${index}`, getDomNode: () => button, getPosition: () => null });
    return { button, line, added };
  });
  const place = (): void => {
    for (const { button, line, added } of buttons) {
      // Lines that were only removed are drawn in a zone below the line before them.
      const top =
        added > 0 || line === 1 ? view.getTopForLineNumber(line, added === 0) : view.getBottomForLineNumber(line - 1);
      button.style.top = `${top - view.getScrollTop()}px`;
    }
  };
  view.onDidScrollChange(place);
  view.onDidContentSizeChange(place);
  view.onDidChangeHiddenAreas(place);
  place();
}
