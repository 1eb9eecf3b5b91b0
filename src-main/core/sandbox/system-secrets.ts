import { existsSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import type { Environment } from '../platform/processes/environment.ts';
import { isInside } from '../workspace/paths.ts';
import { resolved } from './mounts.ts';

// Commands can read the system's folders, and in those the user, or root in a container, can read keys.

const words = (text: string): string[] => text.trim().split(/\s+/);

/** In an `etc` folder. No build needs them. */
const keys = words(`shadow shadow- gshadow gshadow- security/opasswd ssh ssl/private pki/tls/private letsencrypt
  krb5.keytab wireguard openvpn ipsec.secrets wpa_supplicant NetworkManager/system-connections credstore secrets
  kubernetes kubeconfig rancher docker/key.json docker/certs.d containers/certs.d mysql/debian.cnf boto.cfg
  apt/auth.conf apt/auth.conf.d nix/netrc gitlab-runner gitlab/gitlab-secrets.json`);
/** These may hold a token, but also name the mirror that an install needs. */
const settings = words('npmrc pip.conf xdg/pip/pip.conf uv/uv.toml gemrc conda/.condarc gitconfig environment');

/** The real paths of the well-known ones that exist: in `/etc`, and beside each `bin` folder on the PATH. */
export function systemSecrets({ PATH = '' }: Environment, root: string): { keys: string[]; settings: string[] } {
  const beside = PATH.split(delimiter)
    .filter((folder) => isAbsolute(folder) && basename(folder) === 'bin' && !isInside(root, folder))
    .map((folder) => join(dirname(folder), 'etc'));
  const folders = [...new Set(['/etc', '/usr/etc', '/usr/local/etc', ...beside])].filter(existsSync);
  const found = (names: string[]): string[] => {
    const paths = folders.flatMap((folder) => names.map((name) => join(folder, name))).filter(existsSync);
    return [...new Set(paths.flatMap((path) => resolved(path) ?? []))];
  };
  return { keys: found(keys), settings: found(settings).filter((path) => !isInside(root, path)) };
}
