// A webhook or a push service, on loopback.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { expect } from 'vitest';

/** `answer` gives each request's status, or nothing to leave it hanging. */
export async function openReceiver(box, answer = (_path, _count) => 200) {
  const requests = [];
  const at = (path) => requests.filter((request) => request.path === path);
  const server = createServer(async (request, response) => {
    const { url: path, headers } = request;
    requests.push({ path, headers, body: await buffer(request) });
    const status = answer(path, at(path).length);
    if (status) response.writeHead(status, { location: '/elsewhere' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  box.afterwards(() => server.close().closeAllConnections());
  const notices = (path = '/') => at(path).map(({ body }) => JSON.parse(body));
  return {
    ...{ url: `http://127.0.0.1:${server.address().port}`, at, notices },
    /** Waits until these are all the titles that have come. */
    hears: (...titles) => expect.poll(() => notices().map(({ title }) => title)).toEqual(titles),
  };
}
