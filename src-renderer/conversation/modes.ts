import type { Mode } from '#shared/settings.ts';

export const modeOptions: { value: Mode; label: string; description: string }[] = [
  { value: 'read-only', label: 'Read only', description: 'Looks, and changes nothing.' },
  { value: 'ask', label: 'Ask first', description: 'Asks before each edit and command.' },
  { value: 'edit', label: 'Edit files', description: 'Edits run and can be undone. Commands ask.' },
  { value: 'full', label: 'Full access', description: 'Everything runs without asking.' },
];
