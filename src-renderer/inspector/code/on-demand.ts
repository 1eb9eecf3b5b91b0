import { lazily } from '../../ui/boundary.tsx';

// Monaco and xterm are large, so they load with the first view that needs them.

export const CodeView = lazily(async () => (await import('./code-view.tsx')).CodeView);
export const DiffEditor = lazily(async () => (await import('./diff-editor.tsx')).DiffEditor);
export const CommandOutput = lazily(async () => (await import('../../terminal/command-output.tsx')).CommandOutput);
