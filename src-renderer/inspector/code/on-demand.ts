import { lazy } from 'react';

// Monaco and xterm are large, so they load with the first view that needs them.

export const CodeView = lazy(async () => ({ default: (await import('./code-view.tsx')).CodeView }));
export const DiffEditor = lazy(async () => ({ default: (await import('./diff-editor.tsx')).DiffEditor }));
export const CommandOutput = lazy(async () => ({
  default: (await import('../../terminal/command-output.tsx')).CommandOutput,
}));
