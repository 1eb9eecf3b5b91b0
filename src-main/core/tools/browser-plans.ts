import { messageOf, ToolError } from '#shared/errors.ts';
import { oneLine } from '#shared/format.ts';
import { destinationOf } from '#shared/grants.ts';
import { stoppedResult, type ToolResult } from '../log/call.ts';
import { untilAborted } from '../platform/abort.ts';
import { keyNamed } from '../preview/keys.ts';
import type { PageElement } from '../preview/outline.ts';
import type { Page } from '../preview/page.ts';
import type { Preview } from '../preview/preview.ts';
import { report, type View } from '../preview/report.ts';
import type { BrowserAction } from './browser-slips.ts';
import type { Plan, ToolContext } from './tool.ts';

interface BrowserCall {
  action: BrowserAction;
  url?: string;
  ref?: string;
  text?: string;
  submit?: boolean;
}

/** A click, typing or a key. */
interface Deed {
  target: string;
  perform(): Promise<void>;
}

const ways = ['down', 'up', 'top', 'bottom', 'left', 'right'];

export async function planBrowserCall(preview: Preview, call: BrowserCall, context: ToolContext): Promise<Plan> {
  const { action, url, ref, text } = call;
  // Whoever names an address to look at means to go there, and with one server there is no doubt which.
  if (action === 'open' || action === 'read' || action === 'screenshot' || action === 'console') {
    if (action === 'open' || !preview.state || (url && (await preview.resolve(url)).url.href !== preview.page.url))
      return planOpening(preview, url ?? '', action === 'open' || action === 'read' ? 'outline' : action, context);
  }
  const { page } = preview;
  if (url && (await preview.resolve(url)).url.href !== page.url)
    throw new ToolError(`url: ${action} works on the page that is open, ${page.state.url}. Use open first.`);
  const element = ref && action !== 'read' && action !== 'console' ? await page.outline.find(ref) : undefined;
  const look = (target: string, view: View, first?: () => Promise<unknown>): Plan => ({
    target,
    access: { kind: 'none' },
    run: () =>
      unlessStopped(context, async () => {
        const remark = await first?.();
        const result = await report(page, view, context);
        return typeof remark === 'string' ? { ...result, text: `${remark}\n${result.text}` } : result;
      }),
  });

  switch (action) {
    case 'read':
      return look(action, 'outline');
    case 'console':
      return look(action, action);
    case 'screenshot':
      return look(action, action, element && (() => page.input.reveal(element)));
    case 'back':
      return look(action, 'changes', () => page.back());
    case 'hover': {
      const hovered = needed(element, action);
      return look(`hover over ${hovered.label}`, 'changes', () => page.input.hover(hovered));
    }
    case 'scroll': {
      if (element && !text) return look(`scroll to ${element.label}`, 'changes', () => page.input.reveal(element));
      const way = text?.trim().toLowerCase() || 'down';
      if (!ways.includes(way)) throw new ToolError(`text: scroll takes ${ways.join(', ')}.`);
      return look(`scroll ${way}`, 'changes', () => page.input.scroll(way, element));
    }
    case 'resize': {
      const size = text?.trim().toLowerCase();
      if (size !== 'phone' && size !== 'desktop') throw new ToolError('text: resize takes phone or desktop.');
      return look(`resize to ${size}`, 'changes', () => page.resize(size));
    }
    default:
      return planDeed(preview, deedOf(page, call, element), call, context);
  }
}

async function planOpening(preview: Preview, address: string, view: View, context: ToolContext): Promise<Plan> {
  const { url, standing } = await preview.resolve(address);
  const destination = destinationOf(url);
  const isBarred = standing === 'foreign' || standing === 'denied';
  return {
    target: `open ${url.href}`,
    access: isBarred ? { kind: 'page', destination, url: url.href } : { kind: 'none' },
    run(): Promise<ToolResult> {
      if (isBarred) preview.servers.admitted.add(destination.port);
      return unlessStopped(context, async () => report(await preview.open(url, 'desktop'), view, context));
    },
  };
}

function deedOf({ input }: Page, { action, text, submit }: BrowserCall, element: PageElement | undefined): Deed {
  if (action === 'click') {
    const clicked = needed(element, action);
    return { target: `click ${clicked.label}`, perform: () => input.click(clicked) };
  }
  if (text === undefined) throw new ToolError(`text: ${action} needs ${action === 'type' ? 'the text' : 'the key'}.`);
  if (action === 'press') {
    const key = keyNamed(text);
    const target = `press ${oneLine(text, 20) || key.key}${element ? ` in ${element.label}` : ''}`;
    return { target, perform: () => input.press(key, element) };
  }
  const field = needed(element, action);
  return {
    target: `type into ${field.label}${submit ? ' and press Enter' : ''}`,
    async perform(): Promise<void> {
      await input.type(field, text);
      if (submit) await input.press(keyNamed('Enter'));
    },
  };
}

async function planDeed(
  preview: Preview,
  deed: Deed,
  { action, text }: BrowserCall,
  context: ToolContext,
): Promise<Plan> {
  const { page } = preview;
  const { target } = deed;
  const destination = destinationOf(new URL(page.url ?? ''));
  const isConfined = (await preview.servers.standing(destination)) === 'confined';
  const typed = action === 'type' ? text : undefined;
  return {
    target,
    access: { kind: 'page', destination, url: page.state.url, deed: { target, text: typed, isConfined } },
    async run(): Promise<ToolResult> {
      // The user's pointer would take the click for a pick.
      page.picker.finish();
      const unknown = (why: string): ToolResult => ({
        status: 'unknown',
        text: `The outcome of this is unknown: ${target}. ${why} It was not tried again.`,
        ...(context.signal.aborted && { cancelled: true }),
      });
      try {
        const isDone = await untilAborted(
          deed.perform().then(() => true),
          context.signal,
        );
        if (!isDone) return unknown('It was stopped before the page had answered.');
      } catch (error) {
        if (error instanceof ToolError) throw new ToolError(oneLine(context.secrets.redact(error.message), 500));
        return unknown(messageOf(error));
      }
      // It has happened, whatever becomes of the look that follows.
      const after = await unlessStopped(context, () => report(page, 'changes', context)).catch(
        (error): ToolResult => ({ status: 'error', text: messageOf(error) }),
      );
      return { ...after, text: `Done: ${target}.\n${after.text}` };
    },
  };
}

function needed(element: PageElement | undefined, action: string): PageElement {
  if (!element) throw new ToolError(`ref: ${action} needs the reference of an element, such as e4.`);
  return element;
}

async function unlessStopped({ signal }: ToolContext, work: () => Promise<ToolResult>): Promise<ToolResult> {
  return (await untilAborted(work(), signal)) ?? stoppedResult;
}
