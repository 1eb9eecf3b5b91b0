import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../support/app.ts';
import { cliPath } from '../support/belay.ts';
import { scratch } from '../support/scratch.ts';
import { describeMachine } from './machine.ts';
import { printTable } from './report.ts';
import { callingMcp, mentioning, sessionFeatures } from './window/features.ts';
import { finishing } from './window/finished-sessions.ts';
import { recordSession, repeatSession, settleLatest } from './window/fixtures.ts';
import { openingChanges, typingInLargeRepository } from './window/git.ts';
import { listing, visiting } from './window/many-sessions.ts';
import { flooding, streaming } from './window/under-load.ts';

if (![cliPath, join(projectRoot, 'out/renderer')].every(existsSync)) {
  console.error('Build the app and the command first, with npm run build.');
  process.exit(2);
}

function announced<Result>(what: string, measure: () => Promise<Result>) {
  console.error(`${Math.round(process.uptime())} s: ${what}`);
  return measure();
}

// The app asks the login shell for its environment, and the user's own start-up files must not weigh on the figures.
process.env.HOME = scratch();
console.log(`${describeMachine()}.\n`);
printTable(
  [
    'While typing',
    'Longest task, ms',
    'Most processor time in one, ms',
    'Slowest key, ms',
    'Task target',
    'Key target',
  ],
  [
    ...(await announced('printing', flooding)),
    ...(await announced('streaming', streaming)),
    ...(await announced('reading git', typingInLargeRepository)),
  ],
);

const home = scratch();
const short = await announced('recording sessions', () => recordSession(home, 'A short session', 4, 1));
const usual = await recordSession(home, 'A usual session', 5, 190);
await settleLatest(usual);
const long = repeatSession(usual, 'A long session', 10);
await settleLatest(long);

const { opening, features } = await announced('using sessions', () => sessionFeatures(short, usual, long));
printTable(
  ['The window against itself', 'Small', 'Large', 'Ratio', 'Target'],
  [
    ...opening,
    ...(await announced('listing', () => listing(short))),
    ...(await announced('visiting', () => visiting(usual))),
    ...(await announced('finishing sessions', finishing)),
    ...(await announced('opening changes', openingChanges)),
    ...(await announced('mentioning files', mentioning)),
    ...(await announced('calling MCP tools', callingMcp)),
  ],
);
printTable(
  ['In a session, ms', ...[usual, long].map(({ events }) => `${events.toLocaleString('en-US')} events`), 'Ratio'],
  features.map((cells) => cells.slice(0, 4)),
);
