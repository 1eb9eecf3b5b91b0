import { once } from 'node:events';
import { createServer as httpServer } from 'node:http';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** A proxy that takes every connection to `target`, whatever host it asks for. `asked` has what each one said. */
export async function startProxy(kind: 'http' | 'socks5', target: string) {
  const asked: string[] = [];
  const sockets: Socket[] = [];
  function join(client: Socket) {
    const server = connect(Number(new URL(target).port), '127.0.0.1');
    for (const socket of [client, server]) sockets.push(socket.on('error', () => socket.destroy()));
    client.pipe(server).pipe(client);
  }
  const proxy =
    kind === 'http'
      ? httpServer().on('connect', ({ url, headers }, client: Socket) => {
          asked.push(`${url} ${headers['proxy-authorization'] ?? ''}`.trim());
          client.write('HTTP/1.1 200 OK\r\n\r\n');
          join(client);
        })
      : createServer(async (client) => {
          await once(client, 'data');
          client.write(Buffer.of(5, 0));
          const [request] = await once(client, 'data');
          asked.push(`${request.subarray(5, -2)}:${request.readUInt16BE(request.length - 2)}`);
          client.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
          join(client);
        });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return {
    host: `127.0.0.1:${(proxy.address() as AddressInfo).port}`,
    asked,
    close() {
      proxy.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
