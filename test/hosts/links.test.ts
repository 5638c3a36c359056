// One suite for all four links, between two network namespaces.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { joinMachines, LINKS, networkIsOurs } from '../../sandbox/machines.js';
import { readText } from '../../src/tools/files.js';
import { openBox, PNG } from '../support/box.js';

async function twoMachines(tools = []) {
  // The home closes first, or its link would start the other's daemon again.
  const build = await openBox(tools);
  const home = await openBox([]);
  const machines = await joinMachines(home);
  home.afterwards(machines.close);
  const add = async (link, name = 'build') => home.ok('host', 'add', name, '--label', 'Build box', ...(await link.args()));
  return { home, build, machines, add };
}

describe.skipIf(!networkIsOurs())('between two machines', () => {
  test.each(LINKS)('%s: a real run, search and delete on the owner, and 50 sends through cuts, each once', async (kind) => {
    const { home, build, machines, add } = await twoMachines(['claude']);
    const link = await machines.links[kind](build);
    expect(await add(link)).toMatchObject({ name: 'build', state: 'connected', link: kind });
    const image = home.write(join(home.project, 'dot.png'), PNG);
    const first = await home.ok('run', '--key', 'a@build', '--cwd', build.project, '--image', image, 'quokka on the wire');
    expect(first).toMatchObject({ address: 'agent:main:a@build', state: 'sent', reply: expect.stringContaining('quokka') });
    expect(await build.arrivals()).toMatchObject([{ images: 1 }]);
    const before = await home.status('a@build');
    expect(before).toMatchObject({ host: 'build', terminal: null, pid: (await build.status('a')).pid });

    const client = home.client();
    const texts = Array.from({ length: 50 }, (_, n) => `prompt ${n}`);
    const cutAfterMs = fc.sample(fc.nat(6), texts.length);
    for (const [n, text] of texts.entries()) {
      const sending = client.call('chat.send', { key: 'a@build', id: `id-${n}`, text });
      // Opening a command again takes a second, so those are cut less often.
      if (n % (kind === 'ssh' || kind === 'exec' ? 3 : 1) === 0) await delay(cutAfterMs[n]).then(link.cut);
      expect(['sent', 'queued']).toContain((await sending).state);
      await expect.poll(() => client.call('hosts.get', { name: 'build' }).then(Boolean, () => false)).toBe(true);
    }
    await home.ok('wait', 'a@build');
    expect((await build.prompts()).slice(1)).toEqual(texts);
    expect((await home.ok('receipts', 'a@build', '--limit', '100')).map(({ state }) => state)).toEqual(Array(51).fill('sent'));
    expect(home.log().match(/"state":"unreachable"/g).length).toBeGreaterThan(10);
    expect(await home.status('a@build')).toMatchObject({ pid: before.pid, conversationId: before.conversationId });
    if (kind === 'nats') {
      const brokered = Buffer.concat(link.seen).toString('latin1');
      expect([/PUB signalbox\./.test(brokered), /quokka|prompt 1|jsonrpc|"token"/.test(brokered)]).toEqual([true, false]);
    }

    await home.ok('rm', 'a@build');
    const [transcript] = build.find(build.home, `${before.conversationId}.jsonl`);
    const [store, homeStore] = [join(build.home, '.claude'), join(home.root, 'same-path')];
    const twin = home.write(transcript.replace(store, homeStore), readFileSync(transcript));
    machines.shadow(store, homeStore);
    home.configure(`${readText(home.paths().config) ?? ''}\n[history]\nclaude = ["${store}"]`);
    await home.ok('history', 'index');
    const { rows } = await home.ok('history', 'search', 'quokka');
    expect(rows.map(({ host }) => host).sort()).toEqual(['build', 'local']);
    expect(new Set(rows.map(({ ref }) => ref.split('@')[0])).size).toBe(1);
    const { ref } = rows.find(({ host }) => host === 'build');
    expect((await home.fails('usage', 'history', 'rm', ref)).message).toContain('will be deleted from Build box');
    expect(await home.ok('history', 'rm', ref, '--yes')).toMatchObject({ ref });
    expect([existsSync(transcript), existsSync(twin)]).toEqual([false, true]);
    expect((await home.ok('history', 'search', 'quokka')).rows).toMatchObject([{ host: 'local' }]);
  });

  test('a silent partition is noticed on every link, shows as unreachable, and ends with the same process', async () => {
    const { home, build, machines, add } = await twoMachines();
    const links = [];
    for (const kind of LINKS) links.push(await machines.links[kind](build));
    for (const [n, kind] of LINKS.entries()) await add(links[n], kind);
    const { pid } = await home.ok('new', 'a', '--tool', 'shell', '--host', 'ssh');
    const states = async () => (await home.client().call('hosts.list')).map(({ state }) => state);

    for (const link of links) link.freeze(true);
    const { code, stdout, stderr } = await home.run(['ls', '--json']);
    expect([code, JSON.parse(stdout).map(({ state }) => state)]).toEqual([0, Array(4).fill('unreachable')]);
    for (const kind of LINKS) expect(stderr).toContain(`${kind}: Build box`);
    await expect.poll(states).toEqual(Array(4).fill('unreachable'));
    expect((await home.fails('host-unreachable', 'send', 'a@exec', 'echo never')).exit).toBe(6);

    for (const link of links) link.freeze(false);
    await expect
      .poll(async () => (await home.ok('ls')).map(({ state, pid }) => [state, pid]))
      .toEqual(Array(4).fill(['idle', pid]));
    expect(await build.ok('receipts', 'a')).toEqual([]);
  });

  test('ssh keeps host-key checks on, opens no port, and finds Node.js under nvm', async () => {
    const { home, build, machines, add } = await twoMachines();
    const link = await machines.links.ssh(build);
    const known = join(home.home, '.ssh/known_hosts');
    const key = readFileSync(known);
    writeFileSync(known, '');
    expect((await home.fails('host-unreachable', 'host', 'add', 'build', '--ssh', 'buildbox')).message).toContain(
      'Host key verification failed',
    );
    await home.fails('host-unreachable', 'host', 'add', 'build', `--ssh=-oProxyCommand=touch ${home.root}/ran`);
    expect([await home.ok('host', 'ls'), existsSync(`${home.root}/ran`)]).toEqual([[], false]);
    writeFileSync(known, key);

    build.write(join(build.home, 'old/node'), '#!/bin/sh\necho v18.20.0\n', 0o755);
    build.write(join(build.home, '.bashrc'), 'PATH=~/old:$PATH; printf noise');
    const script = `#!/bin/sh\ntouch ~/used-nvm\nexec ${process.execPath} "$@"\n`;
    build.write(join(build.home, '.nvm/versions/node/v22.0.0/bin/node'), script, 0o755);
    await add(link);
    expect(existsSync(join(build.home, 'used-nvm'))).toBe(true);
    const managed = join(build.home, '.local/share/signalbox/managed');
    const { url, installedIn } = await home.ok('daemon', 'status', '--host', 'build');
    expect([url, installedIn]).toEqual([null, join(managed, readdirSync(managed)[0], 'dist')]);
    expect((await home.ok('pair', '--host', 'build')).link).toMatch(/^http:\/\/127/);
  });

  test('the bus takes its own credentials and TLS, and being on it grants nothing', async () => {
    const { home, build, machines, add } = await twoMachines();
    const link = await machines.bus(build, true);
    const [, invitation] = await link.args();
    const refused = (code, url) => home.fails(code, 'host', 'add', 'build', '--nats', url);
    await refused('invalid-params', invitation.split('/#')[0]);
    await refused('unauthorized', invitation.replace(/pair=[^.]+/, 'pair=guess'));
    await refused('host-unreachable', invitation.replace('://', '://fleet:wrong@'));
    await add(link);
    // The image is larger than the server lets one message be.
    await home.ok('new', 'a@build', '--tool', 'shell');
    const images = [{ data: Buffer.concat([PNG, Buffer.alloc(5e6)]).toString('base64') }];
    expect(await home.client().call('chat.send', { key: 'a@build', text: 'x', images })).toMatchObject({ reason: 'unsupported' });
    expect(Buffer.concat(link.seen).toString('latin1')).not.toContain('dummy');
  });
});
