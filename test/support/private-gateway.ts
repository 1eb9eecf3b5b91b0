import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import { scratch } from './scratch.ts';

/** HTTPS in front of `url`, under an authority that only the system's store knows. */
export async function privateGateway(url: string) {
  const cwd = scratch();
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', `${request} -keyout key -out cert`.split(' '), { cwd, stdio: 'pipe' });
  const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(cwd, name)));
  const server = createServer({ key, cert }, (client) => {
    pipeline(client, connect(Number(new URL(url).port), '127.0.0.1'), client, () => client.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  return { server, env: { LLM_BASE_URL: `https://127.0.0.1:${port}/v1`, SSL_CERT_FILE: join(cwd, 'cert') } };
}
