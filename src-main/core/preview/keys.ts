import { ToolError } from '#shared/errors.ts';

export interface Key {
  key: string;
  windowsVirtualKeyCode: number;
  text?: string;
  modifiers?: number;
}

const codes = {
  Enter: 13,
  Tab: 9,
  Escape: 27,
  Backspace: 8,
  Delete: 46,
  Space: 32,
  ArrowLeft: 37,
  ArrowUp: 38,
  ArrowRight: 39,
  ArrowDown: 40,
  PageUp: 33,
  PageDown: 34,
  Home: 36,
  End: 35,
};
const otherNames: Record<string, string> = { return: 'enter', esc: 'escape', del: 'delete' };
const shift = 8;

/** No shortcuts can be pressed, since Ctrl+V would hand the user's clipboard to the page. */
export function keyNamed(given: string): Key {
  if ([...given].length === 1 && given > ' ') {
    const code = /\w/.test(given) ? given.toUpperCase().charCodeAt(0) : 0;
    return { key: given, text: given, windowsVirtualKeyCode: code };
  }
  const plain = given.toLowerCase().replace(/[\s_-]/g, '') || (given === ' ' ? 'space' : 'enter');
  if (plain === 'shift+tab') return { ...keyNamed('Tab'), modifiers: shift };
  const wanted = [otherNames[plain] ?? plain, `arrow${plain}`];
  const [key, code] = Object.entries(codes).find(([name]) => wanted.includes(name.toLowerCase())) ?? [];
  if (!key || !code)
    throw new ToolError(`text: press takes one character, Shift+Tab, ${Object.keys(codes).join(', ')}.`);
  if (key === 'Space') return { key: ' ', text: ' ', windowsVirtualKeyCode: code };
  return { key, windowsVirtualKeyCode: code, ...(key === 'Enter' && { text: '\r' }) };
}
