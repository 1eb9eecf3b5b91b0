import type { Mode } from '#shared/settings.ts';

export const modeOptions: { value: Mode; label: string; description: string }[] = [
  { value: 'read-only', label: 'Read only', description: 'Looks around and changes nothing.' },
  {
    value: 'ask',
    label: 'Ask first',
    description: 'Asks before every edit, and before commands that could change something.',
  },
  {
    value: 'edit',
    label: 'Edit files',
    description: 'Edits the project, with undo. Asks before commands that could change something.',
  },
  { value: 'full', label: 'Full access', description: 'Runs everything without asking. There is no sandbox.' },
];
