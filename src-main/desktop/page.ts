import { readFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { app, protocol, session } from 'electron';
import { hasCode } from '#shared/errors.ts';

const devServer = app.isPackaged ? undefined : process.env.ELECTRON_RENDERER_URL;
export const pageUrl = `${devServer ?? 'belay://app'}/`;

// Monaco and xterm write style elements. Nothing else is inline, and nothing is remote.
const contentSecurityPolicy = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self' 'unsafe-inline'",
  "font-src 'self'",
  "img-src 'self' blob: data:",
  "base-uri 'none'",
  "form-action 'none'",
].join('; ');

const mediaTypes: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
};

/** The page has a scheme of its own, because a page on `file:` could read every file. Call it before `ready`. */
export function registerPageScheme(): void {
  protocol.registerSchemesAsPrivileged([
    { scheme: 'belay', privileges: { standard: true, secure: true, codeCache: true } },
  ]);
}

/** Serves the page from `folder`, and shuts it off from the network and from every permission. */
export function servePage(folder: string): void {
  protocol.handle('belay', async ({ url }) => {
    // Parsing has resolved every `..`, and the path is not decoded again, so it stays inside the folder.
    const file = join(folder, new URL(url).pathname.replace(/^\/$/, 'index.html'));
    const headers = {
      'content-type': mediaTypes[extname(file)] ?? 'application/octet-stream',
      'content-security-policy': contentSecurityPolicy,
    };
    try {
      return new Response(await readFile(file), { headers });
    } catch (error) {
      return new Response(null, { status: hasCode(error, 'ENOENT') ? 404 : 500 });
    }
  });

  const browser = session.defaultSession;
  browser.setPermissionRequestHandler((_contents, _permission, answer) => answer(false));
  browser.setPermissionCheckHandler(() => false);
  // Outside macOS the spell checker downloads a dictionary for each language.
  if (process.platform !== 'darwin') browser.setSpellCheckerLanguages([]);
  browser.webRequest.onBeforeRequest({ urls: ['*://*/*', 'ws://*/*', 'wss://*/*', 'file:///*'] }, ({ url }, answer) =>
    answer({ cancel: !url.replace(/^ws/, 'http').startsWith(pageUrl) }),
  );
}
