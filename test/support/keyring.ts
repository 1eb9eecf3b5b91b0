import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ensureKeyring } from '../../build/linux-libraries.ts';
import { scratch } from './scratch.ts';

/** Only on Linux can a test start a keyring of its own, and none may reach the developer's. */
export const canStartKeyring = process.platform === 'linux';

/** GNOME Keyring, unlocked, on a bus of its own that can start no other service. */
export async function startKeyring() {
  ensureKeyring();
  const folder = scratch();
  const address = `unix:path=${join(folder, 'bus')}`;
  const policy = '<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>';
  const config = `<busconfig><listen>${address}</listen><policy context="default">${policy}</policy></busconfig>`;
  writeFileSync(join(folder, 'bus.conf'), config);
  const env = { PATH: process.env.PATH, HOME: folder, XDG_RUNTIME_DIR: folder, DBUS_SESSION_BUS_ADDRESS: address };
  const bus = spawn('dbus-daemon', ['--config-file=bus.conf', '--nofork', '--print-address'], { cwd: folder, env });
  await once(bus.stdout, 'data');
  const daemon = spawn('gnome-keyring-daemon', ['--foreground', '--unlock', '--components=secrets'], { env });
  daemon.stdin.end('password');
  const call = ['--session', '--print-reply', '--dest=org.freedesktop.secrets', '/org/freedesktop/secrets'];
  const service = 'org.freedesktop.Secret.Service';
  const isUp = () => spawnSync('dbus-send', [...call, `${service}.ReadAlias`, 'string:default'], { env }).stdout;
  while (!isUp().includes('collection/login')) {
    if (daemon.exitCode !== null) throw new Error(`The keyring did not start: ${daemon.stderr.read()}`);
    await new Promise((done) => setTimeout(done, 20));
  }
  const login = 'array:objpath:/org/freedesktop/secrets/collection/login';
  return {
    env: { DBUS_SESSION_BUS_ADDRESS: address, BELAY_KEYRING: 'on' },
    lock: () => execFileSync('dbus-send', [...call, `${service}.Lock`, login], { env }),
    freeze: () => daemon.kill('SIGSTOP'),
    /** No call returns from here on, as while an unlock prompt is left open. */
    hang: () => bus.kill('SIGSTOP'),
    thaw: () => daemon.kill('SIGCONT'),
    close() {
      daemon.kill('SIGKILL');
      bus.kill('SIGKILL');
    },
  };
}
