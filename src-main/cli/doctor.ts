import type { Connection } from '#core/api/index.ts';
import { count } from '#shared/format.ts';
import type { Output } from './output.ts';

/** Returns the exit code. */
export async function runDoctor(api: Connection, output: Output): Promise<number> {
  const findings = await api.call('doctor.run', {});
  for (const { subject, verdict, text } of findings) {
    const label = `${verdict.padEnd(6)}${subject.padEnd(13)}`;
    output.report(label + text.replaceAll('\n', `\n${' '.repeat(label.length)}`));
  }
  const failures = findings.filter(({ verdict }) => verdict === 'FAIL').length;
  output.report(failures > 0 ? `\n${count(failures, 'problem')} to fix.` : '\nBelay is ready.');
  return failures > 0 ? 2 : 0;
}
