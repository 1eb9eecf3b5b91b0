import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Destination, hostName } from '#shared/grants.ts';

/** The hosts that installing needs, and the files that show that a project installs from there. */
const registries = [
  { name: 'npm', hosts: ['registry.npmjs.org', 'registry.yarnpkg.com'], files: ['package.json'] },
  {
    name: 'PyPI',
    hosts: ['pypi.org', 'files.pythonhosted.org'],
    files: ['pyproject.toml', 'requirements.txt', 'setup.py'],
  },
  { name: 'crates.io', hosts: ['index.crates.io', 'static.crates.io'], files: ['Cargo.toml'] },
  { name: 'Go modules', hosts: ['proxy.golang.org', 'sum.golang.org'], files: ['go.mod'] },
  { name: 'RubyGems', hosts: ['rubygems.org', 'index.rubygems.org'], files: ['Gemfile'] },
];

/** If the destination is a package registry: that one and the project's others, to be granted together. */
export function registriesWith(
  { host, port }: Destination,
  root: string,
): { name: string; rules: string[] } | undefined {
  const asked = registries.find(({ hosts }) => port === 443 && hosts.includes(hostName(host)));
  if (!asked) return undefined;
  const others = registries.filter(
    (other) => other !== asked && other.files.some((file) => existsSync(join(root, file))),
  );
  const all = [asked, ...others];
  return {
    name: all.map(({ name }) => name).join(', '),
    rules: all.flatMap(({ hosts }) => hosts.map((name) => `host:${name}`)),
  };
}
