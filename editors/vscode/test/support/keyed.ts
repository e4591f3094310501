import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Service } from './programs';

/** A provider that takes only `key.valid`, and passes those requests on to `target`. */
export async function startKeyedProvider(target: string, key: { valid: string }): Promise<Service> {
  const server = createServer((incoming, response) => {
    const { url = '', method, headers } = incoming;
    if (headers.authorization !== `Bearer ${key.valid}`) {
      response.writeHead(401, { 'content-type': 'application/json' }).end('{"error":{"message":"Invalid key"}}');
      return;
    }
    const passedOn = request(target + url, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode ?? 500, answer.headers)),
    );
    incoming.pipe(passedOn.on('error', () => response.destroy()));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const stop = async () => {
    server.close().closeAllConnections();
    await once(server, 'close');
  };
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, stop };
}
