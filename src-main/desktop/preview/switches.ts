import { app } from 'electron';

/** What a previewed page must not do and Chromium can forbid only to all pages. Call it before `ready`. */
export function restrictChromium(): void {
  // A prefetch passes no proxy, and a name can carry data to a name server.
  addToSwitch('blink-settings', 'dnsPrefetchingEnabled=false');
  // In a process of its own, a sandboxed frame could run its scripts before our stand-ins.
  addToSwitch('disable-features', 'IsolateSandboxedIframes');
}

function addToSwitch(name: string, value: string): void {
  app.commandLine.appendSwitch(name, [app.commandLine.getSwitchValue(name), value].filter(Boolean).join());
}
