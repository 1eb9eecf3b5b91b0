import type { Handlers } from '#shared/api/method.ts';
import type { previewMethods } from '#shared/api/preview.ts';
import { BelayError, ToolError } from '#shared/errors.ts';
import { destinationOf } from '#shared/grants.ts';
import type { Preview } from '../preview/preview.ts';
import type { Belay } from '../runtime/belay.ts';
import { asRequest, type Client } from './client.ts';

/** A page may log thousands of lines a second. */
const pushEveryMs = 100;

export function previewHandlers(belay: Belay, client: Client): Handlers<typeof previewMethods> {
  const existing = (id: string): Preview | undefined => belay.runtimeOf(id)?.processes.preview;
  const due = new Set<string>();
  function previewChanged(id: string): void {
    if (due.has(id)) return;
    due.add(id);
    setTimeout(() => {
      due.delete(id);
      client.push('preview.changed', { id, page: existing(id)?.state ?? null });
    }, pushEveryMs);
  }
  belay.listen({ previewChanged }, client.signal);

  function use<Result>(id: string, work: (preview: Preview) => Promise<Result>): Promise<Result> {
    const { preview } = belay.session(id).processes;
    if (!preview) throw new BelayError('BadRequest', 'There is no preview here.');
    return asRequest(() => work(preview));
  }

  return {
    'preview.servers': ({ id }) => existing(id)?.servers.ports() ?? [],
    'preview.state': ({ id }) => existing(id)?.state ?? null,
    'preview.open': ({ id, url: address, admit }) =>
      use(id, async (preview) => {
        const { url, standing } = await preview.resolve(address);
        const { port } = destinationOf(url);
        if (standing === 'denied') throw new ToolError(`Your rules deny ${url.host}.`);
        if (standing === 'foreign') {
          if (!admit) return { foreign: url.host };
          preview.servers.admitted.add(port);
        }
        await belay.learnSecrets(belay.state(id).workspace);
        await preview.open(url, 'fit');
        return {};
      }),
    'preview.back': ({ id }) => use(id, ({ page }) => page.back()),
    'preview.resize': ({ id, size }) => use(id, ({ page }) => page.resize(size)),
    'preview.pick': ({ id }) =>
      use(id, async ({ page }) => {
        const element = await page.picker.pick();
        return element ? { ...element, url: page.state.url } : null;
      }),
    'preview.stopPicking': ({ id }) => {
      const preview = existing(id);
      if (preview?.state) preview.page.picker.finish();
    },
    'preview.close': ({ id }) => existing(id)?.close(),
  };
}
