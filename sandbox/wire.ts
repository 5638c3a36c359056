// A relay to a port of our own that stands for the network: it can be cut, frozen and tapped.
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

export async function openWire(address: string, target: number) {
  const sockets = new Set<Socket>();
  /** All that has passed. */
  const seen: Buffer[] = [];
  /** The size of each piece that was swallowed while frozen. */
  const dropped: number[] = [];
  let frozen = false;
  function pass(from: Socket, to: Socket): void {
    sockets.add(from.on('error', () => undefined).on('close', () => sockets.delete(from) && (frozen || to.end())));
    from.on('data', (bytes) => (frozen ? dropped.push(bytes.length) : seen.push(bytes) && to.write(bytes)));
  }
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port: target, host: address, noDelay: true });
    pass(near, far);
    pass(far, near);
  });
  await once(server.listen(0, address), 'listening');
  const cut = () => {
    for (const socket of sockets) socket.destroy();
  };
  return {
    ...{ port: (server.address() as AddressInfo).port, seen, dropped, cut },
    freeze(value: boolean): void {
      if (!value) cut();
      frozen = value;
    },
    close: () => server.close() && cut(),
  };
}
