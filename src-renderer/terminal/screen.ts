import { fileLinks } from './file-links.ts';
import '@xterm/xterm/css/xterm.css';
import { FitAddon } from '@xterm/addon-fit';
import { type ITheme, Terminal } from '@xterm/xterm';
import { bridge, call } from '../state/connection.ts';
import { attempt } from '../state/toast.ts';
import { codeFont, followTheme, isDark, loadCodeFont, tokenColour } from '../ui/code-theme.ts';
import styles from './terminal.module.css';

await loadCodeFont();

/** xterm yields to the page only between writes, so no single one may be long. */
export const sliceLength = 8192;

export const keptLines = 5000;

/** An xterm in the app's colours. It can be moved between parents, and keeps its content while it has none. */
export class Screen {
  readonly terminal: Terminal;
  readonly #element = Object.assign(document.createElement('div'), { className: styles.screen });
  readonly #fit = new FitAddon();
  readonly #resizes = new ResizeObserver(() => this.#element.isConnected && this.#fit.fit());
  readonly #stopTheme: () => void;

  constructor(label: string) {
    this.terminal = new Terminal({
      ...codeFont,
      lineHeight: 1.15,
      scrollback: keptLines,
      minimumContrastRatio: 4.5,
      cursorStyle: 'bar',
      // Output may hide any address behind any text, so a link shows its address and needs a deliberate click.
      linkHandler: {
        hover: (_event, url) => this.#element.setAttribute('title', url),
        leave: () => this.#element.removeAttribute('title'),
        activate: (event, url) => {
          if (event.ctrlKey || event.metaKey) void attempt(call('desktop.openLink', { url }));
        },
      },
    });
    this.terminal.loadAddon(this.#fit);
    this.terminal.registerLinkProvider(fileLinks(this.terminal));
    this.terminal.attachCustomKeyEventHandler((event) => !this.#isForThePage(event));
    this.#stopTheme = followTheme(() => {
      this.terminal.options.theme = theme();
    });
    this.#element.role = 'group';
    this.#element.ariaLabel = label;
  }

  attach(parent: HTMLElement): void {
    parent.append(this.#element);
    if (!this.terminal.element) this.terminal.open(this.#element);
    this.#fit.fit();
    this.#resizes.observe(this.#element);
  }

  detach(): void {
    this.#resizes.disconnect();
    this.#element.remove();
  }

  /** The scrollback is full, so each new line pushes out the oldest. */
  get hasLostStart(): boolean {
    return this.terminal.buffer.normal.baseY >= keptLines;
  }

  takeKeys(takesKeys: boolean): void {
    this.terminal.options = { disableStdin: !takesKeys, cursorInactiveStyle: takesKeys ? 'outline' : 'none' };
  }

  write(text: string, onDrawn?: () => void): void {
    for (let start = 0; start < text.length; start += sliceLength) {
      const end = start + sliceLength;
      this.terminal.write(text.slice(start, end), end >= text.length ? onDrawn : undefined);
    }
  }

  dispose(): void {
    this.detach();
    this.#stopTheme();
    this.terminal.dispose();
  }

  /** Copy, paste, and Tab where there is nothing to type into. */
  #isForThePage({ key, ctrlKey }: KeyboardEvent): boolean {
    if (key === 'Tab') return this.terminal.options.disableStdin === true;
    if (!ctrlKey || bridge.platform === 'darwin') return false;
    return (key === 'c' && this.terminal.hasSelection()) || (key === 'v' && bridge.platform === 'win32');
  }
}

function theme(): ITheme {
  const hues = { red: 'broken', green: 'added', yellow: 'needs-you', blue: 'blue', magenta: 'magenta', cyan: 'accent' };
  const ansi = Object.entries(hues).flatMap(([hue, token]) => [
    [hue, tokenColour(token)],
    [`bright${hue[0]?.toUpperCase()}${hue.slice(1)}`, tokenColour(token)],
  ]);
  return {
    ...Object.fromEntries(ansi),
    background: tokenColour('surface'),
    foreground: tokenColour('ink'),
    cursor: tokenColour('accent'),
    selectionBackground: tokenColour('accent', 0.25),
    scrollbarSliderBackground: tokenColour('border-strong', 0.6),
    black: tokenColour(isDark() ? 'border' : 'ink'),
    brightBlack: tokenColour('ink-weak'),
    white: tokenColour(isDark() ? 'ink-soft' : 'border'),
    brightWhite: tokenColour(isDark() ? 'ink' : 'surface-raised'),
  };
}
