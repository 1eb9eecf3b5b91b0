import { vi } from 'vitest';

/** Runs one of the CLI's own commands in this process, and returns its exit code with what it printed. */
export async function printedBy(command: () => Promise<number>) {
  const printed = { stdout: '', stderr: '' };
  const spies = (['stdout', 'stderr'] as const).map((stream) =>
    vi.spyOn(process[stream], 'write').mockImplementation((text, written) => {
      printed[stream] += text;
      written?.();
      return true;
    }),
  );
  try {
    return { code: await command(), ...printed };
  } finally {
    for (const spy of spies) spy.mockRestore();
  }
}
