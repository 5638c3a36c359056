import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { expect, test } from 'vitest';
import { withSession } from '../support/box.js';

const outcome = async (box, { id }) => (await box.json('wait', 'a', '--send', id)).value;
const prompts = async (box) => (await box.prompts()).map((prompt) => prompt.trim());

function endpointOf(box) {
  const [path] = box.find(box.paths().dir, 'endpoint.json');
  return { path, ...JSON.parse(readFileSync(path, 'utf8')) };
}

/** Puts a proxy between the daemon and the session's server. What it returns says what is to be lost. */
async function behindProxy(box) {
  const { path, port, password } = endpointOf(box);
  const faults = { prompt: undefined, lookUp: false, lookUpsLost: 0 };
  const proxy = createServer((incoming, outgoing) => {
    const { url, method, headers } = incoming;
    const lost = url.endsWith('/prompt_async') && faults.prompt;
    if (lost === 'request') return outgoing.destroy();
    if (faults.lookUp && url.includes('/message/')) return void faults.lookUpsLost++;
    const onward = request({ host: '127.0.0.1', port, path: url, method, headers, agent: false }, (response) => {
      if (lost) return outgoing.destroy();
      response.pipe(outgoing.writeHead(response.statusCode, response.headers));
    });
    outgoing.on('close', () => onward.destroy());
    incoming.pipe(onward.on('error', () => outgoing.destroy()));
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  box.afterwards(() => proxy.close().closeAllConnections());
  await box.ok('daemon', 'stop');
  writeFileSync(path, JSON.stringify({ port: proxy.address().port, password }));
  await box.reaches('a', 'idle');
  return faults;
}

test('a lost response is not sent again, and a lost request is pasted only where that is safe', async () => {
  const { box } = await withSession('opencode');
  const faults = await behindProxy(box);
  for (const lost of ['response', 'request']) {
    faults.prompt = lost;
    const receipt = await box.ok('send', 'a', `lost ${lost}`, '--wait');
    expect(receipt).toMatchObject({ state: 'sent', evidence: 'transcript', reply: expect.stringContaining(`lost ${lost}`) });
  }
  const neverArrived = { state: 'not-sent', reason: 'never-arrived' };
  expect(await box.exits(3, 'send', 'a', '/new')).toMatchObject(neverArrived);
  await box.type('a', 'a draft');
  expect(await outcome(box, (await box.json('send', 'a', 'beside a draft')).value)).toMatchObject(neverArrived);
  await box.shows('a', 'a draft');
  expect(await prompts(box)).toEqual(['lost response', 'lost request']);
  expect((await box.arrivals()).at(-1).history).toEqual(['lost response']);
});

test('an unknown outcome stays indeterminate until the look-up answers, or the transcript does', async () => {
  const { box } = await withSession('opencode');
  const faults = await behindProxy(box);
  Object.assign(faults, { prompt: 'response', lookUp: true });
  expect(await box.ok('send', 'a', 'arrived', '--wait')).toMatchObject({ state: 'sent', reply: 'ECHO arrived' });

  faults.prompt = 'request';
  const send = async () => (await box.json('send', 'a', 'in doubt', '--id', 'doubt', '--wait')).value;
  expect(await send()).toMatchObject({ state: 'indeterminate' });
  await box.killDaemon();
  const asked = faults.lookUpsLost;
  expect(await send()).toMatchObject({ state: 'indeterminate' });
  await expect.poll(() => faults.lookUpsLost).toBeGreaterThan(asked + 1);
  expect((await box.json('receipt', 'doubt')).value.state).toBe('indeterminate');

  Object.assign(faults, { prompt: undefined, lookUp: false });
  await expect
    .poll(async () => (await box.json('receipt', 'doubt')).value)
    .toMatchObject({ state: 'not-sent', reason: 'never-arrived' });
  expect(await prompts(box)).toEqual(['arrived']);
  expect(await send()).toMatchObject({ state: 'sent', reply: 'ECHO in doubt' });
  expect(await prompts(box)).toEqual(['arrived', 'in doubt']);
});

test('each launch has its own private password, and an unknown model is refused with nothing sent', async () => {
  const { box } = await withSession('opencode');
  const first = endpointOf(box);
  expect(statSync(first.path).mode & 0o777).toBe(0o600);
  expect((await fetch(`http://127.0.0.1:${first.port}/session`)).status).toBe(401);
  await box.ok('restart', 'a');
  expect(endpointOf(box).password).not.toBe(first.password);
  expect(box.log()).not.toContain(first.password);
  expect(await box.exits(3, 'send', 'a', 'hello', '--model', 'stub/nope')).toMatchObject({ reason: 'model-switch-failed' });
  expect(await prompts(box)).toEqual([]);
});

test("a send goes to the pane's agent and conversation, and never to a subagent's", async () => {
  const { box } = await withSession('opencode');
  await box.ok('send', 'a', 'SUBAGENT SLOW 1', '--wait');
  const { conversationId } = await box.status('a');
  expect((await box.ask('a', 'second')).history).toEqual(['SUBAGENT SLOW 1']);

  await box.ok('send', 'a', '/new', '--command', '--wait');
  await box.ok('send', 'a', '/sessions', '--command');
  await box.shows('a', 'Scripted title');
  await box.reaches('a', 'unknown');
  await box.press('a', 'Enter');
  await expect.poll(() => box.status('a')).toMatchObject({ state: 'idle', conversationId });

  await box.press('a', 'Tab');
  await box.shows('a', '┃  Plan · ');
  expect(await box.ask('a', 'third')).toMatchObject({ conversation: conversationId, history: { length: 2 } });
  await box.shows('a', '▣  Plan · ');
});
