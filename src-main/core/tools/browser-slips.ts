import type { JsonObject } from '#shared/events/index.ts';
import { viewports } from '#shared/page.ts';

// Models know the browser tools of other agents, whose actions and arguments have other names.

export const browserActions = [
  'open',
  'read',
  'click',
  'type',
  'press',
  'hover',
  'scroll',
  'back',
  'resize',
  'screenshot',
  'console',
] as const;

export type BrowserAction = (typeof browserActions)[number];

const otherActions: Record<BrowserAction, string> = {
  open: 'navigate goto go visit load launch reload refresh openurl openpage navigatepage',
  read: 'snapshot takesnapshot outline readpage getpagetext gettext text content view wait waitfor',
  click: 'leftclick tap clickelement',
  type: 'fill input typetext inputtext forminput select selectoption setvalue',
  press: 'presskey key keypress',
  hover: 'mousemove',
  scroll: 'scrollto scrollintoview scrollpage scrolldown scrollup',
  back: 'goback navigateback',
  resize: 'viewport setviewport resizewindow resizepage',
  screenshot: 'takescreenshot capture',
  console: 'consolemessages readconsole readconsolemessages consolelogs logs errors networkrequests',
};
/** The likeliest first. Playwright's tools send `element`, a description, beside `ref`. */
const otherArguments = {
  action: 'command operation method',
  url: 'href address uri path port',
  ref: 'reference refid elementref elementid uid id target selector element',
  text: 'value values option key keys input size device viewport direction scrolldirection',
  submit: 'pressenter enter',
};
/** Options of other tools that ask for nothing that matters here. */
const needless = 'element slowly timeout time waituntil filename onlyerrors level height amount scrollamount'.split(
  ' ',
);

const plain = (name: unknown): string =>
  String(name)
    .toLowerCase()
    .replace(/^browser|[\s_.-]/g, '');

export function correctBrowserSlips(given: JsonObject): JsonObject {
  const input = { ...given };
  const keyLike = (name: string): string | undefined => Object.keys(input).find((key) => plain(key) === name);
  for (const [name, others] of Object.entries(otherArguments)) {
    const key = others.split(' ').map(keyLike).find(Boolean);
    if (name in input || !key) continue;
    const [value, ...more] = [input[key]].flat();
    if (more.length > 0) continue;
    input[name] = name === 'submit' ? String(value) === 'true' : typeof value === 'number' ? String(value) : value;
    delete input[key];
  }
  for (const key of Object.keys(input)) {
    const isUnset = input[key] === '' && key !== 'text';
    if (isUnset || needless.includes(plain(key)) || (plain(key) === 'fullpage' && !input[key])) delete input[key];
  }
  const named = plain(input.action ?? ('url' in input ? 'open' : ''));
  const action = browserActions.find((one) => one === named || otherActions[one].split(' ').includes(named));
  if (action) input.action = action;
  if ((action === 'click' || action === 'hover') && !('ref' in input) && input.text) {
    // A bare `2` would be taken for the reference e2.
    input.ref = String(input.text).replace(/^\s*(?=\d+\s*$)/, 'text=');
    delete input.text;
  }
  if (named === 'scrollup') input.text ??= 'up';
  if (action === 'resize' && 'width' in input) {
    input.text ??= Number(input.width) < viewports.desktop.width / 2 ? 'phone' : 'desktop';
    delete input.width;
  }
  if (action === 'resize' && plain(input.text) === 'mobile') input.text = 'phone';
  return input;
}

/** The action that a call means when it is made by another tool's name, such as `browser_navigate`. */
export function browserActionIn(toolName: string): string | undefined {
  return /^browser[_.](\w+)$/i.exec(toolName.trim())?.[1];
}
