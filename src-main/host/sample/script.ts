// What the sample's scripted model says. It follows the real results, and gives up when one is not as scripted.

export interface ScriptedReply {
  text: string;
  calls: { name: string; arguments: object }[];
}

const isWindows = process.platform === 'win32';
const file = (name: string): string => `${name}.${isWindows ? 'ps1' : 'sh'}`;
const read = (path: string): ScriptedReply['calls'][number] => ({ name: 'read', arguments: { path } });
const run = (name: string, outside_sandbox?: string): ScriptedReply['calls'][number] => ({
  name: 'bash',
  arguments: {
    command: `${isWindows ? 'powershell -ExecutionPolicy Bypass -File' : 'sh'} ${file(name)}`,
    outside_sandbox,
  },
});
const fix = isWindows
  ? { old_str: '[int]$row.grams', new_str: '[int]$row.grams * [int]$row.quantity' }
  : { old_str: 'total + grams)', new_str: 'total + grams * quantity)' };

export const sampleRequest = 'The pack weight comes out too low. Fix it, run the test, then publish the list.';
const publishLog = 'published.log';

/** Each step, with what its last result must hold for the script to go on. */
const steps: (ScriptedReply & { expects: RegExp })[] = [
  { text: '', calls: [read('gear.csv'), read(file('total'))], expects: /weight of the pack/ },
  {
    text: 'The sum leaves out the quantity, so twelve quickdraws count as one.',
    calls: [{ name: 'edit', arguments: { path: file('total'), ...fix } }],
    expects: /grams \* /,
  },
  { text: '', calls: [run('test')], expects: /PASS/ },
  {
    text: 'The test passes, so publishing comes next. To show what a crash is like, the sample will kill its own core while this command runs.',
    calls: [run('publish', 'Publishing sends the list away, which cannot be undone.')],
    expects: /Uploading|unknown/i,
  },
  { text: 'I will look at the log before anything is published twice.', calls: [read(publishLog)], expects: /5480/ },
];

const goOn = 'To give Belay work of your own, connect a model in Settings and open a folder.';

/** `results` are the tool results so far, in order. */
export function nextReply(results: string[], hasAnswered: boolean): ScriptedReply {
  if (hasAnswered) return { text: `This model is only a script, and it has ended. ${goOn}`, calls: [] };
  let made = 0;
  for (const step of steps) {
    if (made === results.length) return step;
    made += step.calls.length;
    if (!step.expects.test(results[made - 1] ?? '')) {
      return {
        text: `That step did not go as scripted, and a script cannot improvise, so it ends here. ${goOn}`,
        calls: [],
      };
    }
  }
  const publishing = results.some((result) => /^Done\./m.test(result))
    ? 'The list is published.'
    : 'Publishing was cut short, so I did not run it again: the log shows that it had already gone through.';
  return {
    text: `The pack now weighs **5,480 g**. \`${file('total')}\` ignored the quantity column, and the test passes with the fix.\n\n${publishing}\n\nThat is the end of the script. ${goOn}`,
    calls: [],
  };
}
