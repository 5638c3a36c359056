import { createPublicKey, verify } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connect } from '../src/client/node.js';
import { readText } from '../src/tools/files.js';
import { openBox, withSession } from './support/box.js';
import { addHost } from './support/hosts.js';
import { browserAt, openReceiver } from './support/receiver.js';

async function withWebhook(tool, answer?) {
  const { box, session } = await withSession(tool);
  const receiver = await openReceiver(box, answer);
  box.configure(`[notify.hook]\nurl = "${receiver.url}/"`);
  return { box, session, receiver };
}

test('a real tool that waits, finishes and dies is told once each, across restarts of the daemon', async () => {
  const { box, session, receiver } = await withWebhook('claude');
  const { dialog } = await box.exits(5, 'send', 'a', 'RUN touch made', '--wait');
  await receiver.hears('a needs you');
  await box.ok('daemon', 'stop');
  await box.ok('respond', 'a', 'allow', '--dialog', dialog.id);
  await receiver.hears('a needs you', 'a finished');
  const [{ reply }] = await box.ok('receipts', 'a');
  await box.ok('daemon', 'stop');
  process.kill(session.pid, 'SIGKILL');
  await box.reaches('a', 'exited');
  await receiver.hears('a needs you', 'a finished', 'a exited with code 137');
  await box.ok('daemon', 'stop');
  await box.ok('run', '--key', 'b', '--tool', 'shell', 'true');
  await receiver.hears('a needs you', 'a finished', 'a exited with code 137', 'b finished');
  expect(receiver.notices().slice(0, 3)).toMatchObject([
    { kind: 'waiting', address: session.address, dialogId: dialog.id, text: expect.stringContaining('touch made') },
    { kind: 'finished', sessionId: session.id, turn: 'completed', text: reply },
    { kind: 'died', exitCode: 137 },
  ]);
});

test('a verified send is told once, with its verdict, and a dialog that a rule answers is not', async () => {
  const { box, receiver } = await withWebhook('claude');
  await box.ok('auto', 'a', '--for', '1h', '--allow', 'touch *');
  await box.exits(8, 'send', 'a', 'RUN touch made', '--verify', 'echo broken; false', '--retries', '1', '--wait');
  await receiver.hears('a failed its verification');
  await box.ok('send', 'a', 'again', '--verify', 'test -e made', '--wait');
  await receiver.hears('a failed its verification', 'a finished');
  expect(receiver.notices()).toMatchObject([
    { verification: 'failed', text: 'broken' },
    { verification: 'passed', text: 'ECHO again' },
  ]);
});

test('a queue is told at its end, a turn that ended with no daemon afterwards, and what a person asked for never', async () => {
  const { box, receiver } = await withWebhook('shell');
  await box.ok('send', 'a', 'until [ -e go ]; do sleep 0.05; done');
  await box.ok('send', 'a', 'echo second');
  box.write(join(box.project, 'go'), '');
  await receiver.hears('a finished');
  await box.ok('send', 'a', 'sleep 600');
  await box.reaches('a', 'working');
  for (const command of ['interrupt', 'restart', 'stop', 'restart']) await box.ok(command, 'a');
  await box.ok('label', 'a', 'last');
  await box.ok('send', 'a', 'until [ -e again ]; do sleep 0.05; done');
  await box.killDaemon();
  box.write(join(box.project, 'again'), '');
  await box.ok('daemon', 'start');
  await receiver.hears('a finished', 'last finished');
  expect(receiver.notices()[0].text).toBe('second');
});

test("people's and tools' text stays text for ntfy, Slack and a command, or stays at home", async () => {
  const { box } = await withSession('shell');
  const receiver = await openReceiver(box);
  const script = 'printf "%s|" "$@" > told.new; cat >> told.new; mv told.new told';
  box.configure(`[notify]
phone = { url = "${receiver.url}/ntfy", format = "ntfy", headers = { Authorization = "Bearer t" } }
team = { url = "${receiver.url}/slack", format = "slack" }
quiet = { url = "${receiver.url}/quiet", text = false }
deaths = { url = "${receiver.url}/deaths", on = ["died"] }
desk = { command = ["sh", "-c", '${script}', "sh", "{title}", "{text}", "x{text}"] }`);
  const [label, text] = ['--名 <!channel>', '*a* & <http://x|y> $(touch ran) {title}'];
  await box.ok('label', 'a', '--', label);
  await box.ok('send', 'a', `echo '${text}'`, '--wait');
  await expect.poll(() => ['/ntfy', '/slack', '/quiet'].map((path) => receiver.at(path).length)).toEqual([1, 1, 1]);
  await expect.poll(() => readText(join(box.home, 'told'))).toContain(` ${label} finished|${text}|x{text}|{"id":`);

  const [{ headers, body }] = receiver.at('/ntfy');
  expect([headers.title, headers.authorization, `${body}`]).toEqual([
    `=?UTF-8?B?${Buffer.from(`${label} finished`).toString('base64')}?=`,
    'Bearer t',
    text,
  ]);
  expect(receiver.notices('/slack')).toMatchObject([
    { mrkdwn: false, text: '--名 &lt;!channel&gt; finished\n*a* &amp; &lt;http://x|y&gt; $(touch ran) {title}' },
  ]);
  expect(receiver.notices('/quiet')).toMatchObject([{ kind: 'finished', text: '' }]);
  expect([receiver.at('/deaths'), existsSync(join(box.home, 'ran'))]).toEqual([[], false]);
});

test('a failed notice is retried under its id after a crash, in order; a refused one is not; and no sink waits for another', async () => {
  let healthy = false;
  const statuses = { '/refusing': 403, '/moved': 307, '/hanging': undefined };
  const { box, receiver } = await withWebhook('shell', (path) => (path in statuses ? statuses[path] : healthy ? 200 : 503));
  box.configure(
    ['/hanging', '/refusing', '/moved', '/'].map((path, n) => `notify.n${n}.url = "${receiver.url}${path}"`).join('\n'),
  );
  for (const word of ['one', 'two']) await box.ok('send', 'a', `echo ${word}`, '--wait');
  await expect.poll(() => box.log().match(/"givenUp":true/g)?.length).toBe(4);
  await box.killDaemon();
  const failures = receiver.notices().length;
  [healthy, statuses['/hanging']] = [true, 200];
  await box.ok('daemon', 'start');
  const texts = () => receiver.notices().map(({ text }) => text);
  // On a slow machine the next attempt may be the one after 30 s.
  await expect.poll(() => texts().slice(failures), { timeout: 90_000 }).toEqual(['one', 'two']);
  expect(failures).toBeGreaterThan(0);
  expect(new Set(receiver.notices().map(({ id }) => id)).size).toBe(2);
  expect(['/refusing', '/moved', '/elsewhere'].map((path) => receiver.at(path).length)).toEqual([2, 2, 0]);
  expect(box.log()).not.toContain(receiver.url);
});

test('a trial says what became of each sink, and a mistake in one is named by its line', async () => {
  const box = await openBox([]);
  const receiver = await openReceiver(box, (path) => (path === '/' ? 200 : 404));
  expect(await box.exits(1, 'notify', 'test')).toEqual([]);
  box.configure(`[notify]\na.url = "${receiver.url}/"\nb.url = "${receiver.url}/b"\nc.command = ["no-such-program"]`);
  expect((await box.exits(1, 'notify', 'test')).map(({ error }) => error)).toEqual([
    null,
    'it answered 404',
    'it could not be started (ENOENT)',
  ]);
  for (const [line, why] of [
    ['url = "ftp://127.0.0.1/"', ':2: notify.a.url: must be an http'],
    ['url = "http://me:secret@127.0.0.1/"', ':2: notify.a.url: must not hold a user'],
    ['text = false', ':1: notify.a: give either url or command'],
  ]) {
    box.configure(`[notify.a]\n${line}`);
    expect((await box.fails('config-invalid', 'notify', 'test')).message).toContain(why);
  }
});

test('a push is encrypted for its browser and signed with a lasting key, until the browser or its service ends it', async () => {
  const { box, session } = await withSession('shell');
  const service = await openReceiver(box, (path) => ({ '/gone': 410, '/unknown': 404 })[path] ?? 201);
  const [phone, gone, unknown, left] = ['/phone', '/gone', '/unknown', '/left'].map((path) => browserAt(service.url + path));
  const client = box.client();
  const { publicKey } = await client.call('push.key');
  for (const { subscription } of [phone, phone, gone, unknown, left]) await client.call('push.subscribe', subscription);
  await client.call('push.unsubscribe', { endpoint: left.subscription.endpoint });
  for (const wrong of [{ endpoint: 'ftp://127.0.0.1/' }, { keys: { ...phone.subscription.keys, p256dh: 'B'.repeat(87) } }])
    await expect(client.call('push.subscribe', { ...phone.subscription, ...wrong })).rejects.toMatchObject({
      code: 'invalid-params',
    });
  await box.ok('daemon', 'stop');

  await box.ok('label', 'a', '𝒳'.repeat(100));
  await box.ok('send', 'a', String.raw`printf '\360\235\222\263%.0s' {1..2000}; echo`, '--wait');
  await expect.poll(() => [service.at('/phone').length, box.log().match(/"givenUp":true/g)?.length]).toEqual([1, 2]);
  const [push] = service.at('/phone');
  expect(phone.decrypt(push)).toMatchObject({ kind: 'finished', address: session.address, text: `${'𝒳'.repeat(399)}…` });
  expect(push.body.length).toBeLessThanOrEqual(4096);

  const [, signed, signature, key] = /^vapid t=(.+)\.(.+), k=(.+)$/.exec(push.headers.authorization);
  const [x, y] = [1, 33].map((from) =>
    Buffer.from(key, 'base64url')
      .subarray(from, from + 32)
      .toString('base64url'),
  );
  const signer = { key: createPublicKey({ format: 'jwk', key: { kty: 'EC', crv: 'P-256', x, y } }), dsaEncoding: 'ieee-p1363' };
  expect([key, verify('sha256', Buffer.from(signed), signer, Buffer.from(signature, 'base64url'))]).toEqual([publicKey, true]);
  expect(JSON.parse(Buffer.from(signed.split('.')[1], 'base64url')).aud).toBe(service.url);

  expect(await box.ok('notify', 'test')).toHaveLength(1);
  expect(['/gone', '/unknown', '/left'].map((path) => service.at(path).length)).toEqual([1, 1, 0]);
});

test("a device's subscriptions go when it is revoked, and no other's", async () => {
  const box = await openBox([]);
  const service = await openReceiver(box);
  const { url } = await box.ok('daemon', 'start');
  for (const name of ['lost', 'kept']) {
    const { link } = await box.client().call('devices.pair', { via: 'loopback' });
    const code = new URLSearchParams(new URL(link).hash.slice(1)).get('pair');
    const paired = await fetch(`${url}/pair`, { method: 'POST', body: JSON.stringify({ code, name }) });
    const client = await connect({ url, token: (await paired.json()).token });
    await client.call('push.subscribe', browserAt(`${service.url}/${name}`).subscription);
    client.close();
  }
  await box.ok('device', 'rm', 'lost');
  await box.ok('notify', 'test');
  expect(['/lost', '/kept'].map((path) => service.at(path).length)).toEqual([0, 1]);
});

test("another host's sessions are told once, with their page, and a lost link is no death", async () => {
  const box = await openBox([]);
  const receiver = await openReceiver(box);
  box.configure(`publicUrl = "https://box.example/sb/"\nnotify.hook.url = "${receiver.url}/"`);
  const build = await addHost(box, 'build');
  await box.ok('run', '--key', 'a@build', '--tool', 'shell', 'echo far');
  await receiver.hears('a@build finished');
  expect(receiver.notices()).toMatchObject([{ text: 'far', url: 'https://box.example/sb/#/session/agent%3Amain%3Aa%40build' }]);

  await build.killDaemon();
  await expect.poll(async () => (await box.ok('host', 'ls'))[0].state).not.toBe('connected');
  await build.ok('daemon', 'start');
  await expect.poll(async () => (await box.ok('host', 'ls'))[0].state).toBe('connected');
  await box.ok('daemon', 'stop');
  process.kill((await build.status('a')).pid, 'SIGKILL');
  await build.reaches('a', 'exited');
  await box.ok('daemon', 'start');
  await receiver.hears('a@build finished', 'a@build exited with code 137');
});

test('events prints JSON lines for the chosen agent, a new snapshot after a gap, and ends when its reader does', async () => {
  const { box, session } = await withSession('shell');
  box.configure('[agents.ops]\ntool = "shell"');
  const { child, done } = box.start(['events', '--agent', 'main']);
  let printed = '';
  child.stdout.on('data', (data) => (printed += data));
  const lines = () =>
    printed
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  await expect.poll(lines).toMatchObject([{ type: 'snapshot', sessions: [{ id: session.id }] }]);
  await box.ok('run', '--agent', 'ops', 'true');
  await box.ok('send', 'a', 'echo "one"; echo "  two"', '--wait');
  await expect.poll(() => lines().map(({ receipt }) => receipt?.reply)).toContain('one\n  two');
  await box.killDaemon();
  await box.ok('daemon', 'start');
  await expect.poll(() => lines().filter(({ type }) => type === 'snapshot').length).toBe(2);
  expect(printed).not.toContain('agent:ops');

  done.catch(() => undefined);
  child.stdout.destroy();
  await box.ok('label', 'a', 'unread');
  await expect.poll(() => child.exitCode).toBe(0);
  await box.fails('host-not-found', 'events', '--host', 'nowhere');
});

test('ls --watch keeps a table up to date, says when the daemon has gone, and gives the terminal back', async () => {
  const { box } = await withSession('shell');
  const person = box.onTerminal(['ls', '--watch']);
  await person.shows('idle');
  await box.ok('send', 'a', 'sleep 600');
  await person.shows('working');
  await box.ok('rm', 'a', '--yes');
  await person.shows('No sessions');
  await box.ok('daemon', 'stop');
  await person.shows('The daemon has gone');
  await box.ok('new', 'b', '--tool', 'shell');
  await person.shows('agent:main:b@local');
  person.press('C-c');
  await person.shows('exit 130');
  expect(person.text()).not.toContain('SESSION');
  await box.fails('usage', 'ls', '--watch');
});
