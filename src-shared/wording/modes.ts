import type { SandboxStatus } from '../api/sandbox.ts';
import type { Mode } from '../settings.ts';

interface ModeOption {
  value: Mode;
  label: string;
  description: string;
}

/** What can happen without asking in each mode. Until the sandbox's state is known, nothing is promised of it. */
export function modeOptions(sandbox?: SandboxStatus): ModeOption[] {
  const isOn = sandbox?.state === 'on';
  const edit =
    isOn && !sandbox.uncovered
      ? {
          label: 'Edit and run, sandboxed',
          description:
            'Edits and runs commands in the project, with undo. Asks for the network, other folders, secret files and to discard commits.',
        }
      : {
          label: sandbox ? 'Edit, ask to run' : 'Edit files',
          description: 'Edits the project, with undo. Asks before commands that could change something.',
        };
  return [
    {
      value: 'read-only',
      label: 'Read only',
      description: isOn
        ? 'Reads and runs commands, which cannot change the project.'
        : 'Looks around and changes nothing.',
    },
    {
      value: 'ask',
      label: 'Ask first',
      description: 'Asks before every edit, and before commands that could change something.',
    },
    { value: 'edit', ...edit },
    {
      value: 'full',
      label: 'Full access',
      description: 'Runs everything without asking, outside the sandbox. Undo covers only the project.',
    },
  ];
}

export function describeSandbox(sandbox: SandboxStatus): string {
  switch (sandbox.state) {
    case 'on':
      return sandbox.uncovered
        ? `The sandbox is on, but commands ask because they could not be undone. ${sandbox.uncovered}`
        : 'The sandbox is on. Commands reach no other project, key or host unless you allow it.';
    case 'off':
      return 'The sandbox is off, because Belay was started with BELAY_SANDBOX=off. Start it without that to turn it on.';
    case 'unavailable':
      return `The sandbox cannot start. ${sandbox.reason} ${sandbox.remedy}`;
  }
}
