import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const appArmorSwitch = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';

/** On Linux, Electron aborts where it may not make a user namespace, as on Ubuntu 24.04. This throws the remedy instead. */
export function assertChromiumSandbox(executable: string, env: NodeJS.ProcessEnv): void {
  const { stderr } = spawnSync(executable, ['--version'], { env, encoding: 'utf8', timeout: 20_000 });
  if (!/SUID sandbox helper|No usable sandbox/.test(stderr ?? '')) return;
  const isAppArmor = existsSync(appArmorSwitch) && readFileSync(appArmorSwitch, 'utf8').trim() === '1';
  const profile = `abi <abi/4.0>, profile belay-electron "${executable}" flags=(unconfined) { userns, }`;
  const file = '/etc/apparmor.d/belay-electron';
  const helper = quoted(join(dirname(executable), 'chrome-sandbox'));
  const [cause, remedy] = isAppArmor
    ? ['AppArmor denies it', `echo ${quoted(profile)} | sudo tee ${file} && sudo apparmor_parser -r ${file}`]
    : ['this system denies it', `sudo chown root ${helper} && sudo chmod 4755 ${helper}`];
  throw new Error(`Electron cannot start its sandbox, because ${cause} user namespaces. Run once:\n\n  ${remedy}\n`);
}

function quoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
