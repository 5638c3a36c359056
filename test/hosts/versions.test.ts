import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { VERSION } from '../../src/protocol/version.js';
import { openBox } from '../support/box.js';
import { startOlder } from '../support/builds.js';
import { store } from '../support/stored.js';

const enter = (box, path = box.env.PATH) => `env -i HOME=${box.home} PATH=${path}`;

test('an older host asks to be updated before any confirmation, and works once it is, with no restart here', async () => {
  const [build, home] = [await openBox([]), await openBox([])];
  startOlder(build, join(build.root, 'older'));
  const id = store(build, 'old work');
  expect(await home.ok('host', 'add', 'build', (await build.ok('pair')).link, '--label', 'Build box')).toMatchObject({
    version: '0.0.1',
  });
  const { pid } = await home.ok('daemon', 'status');
  const message = 'Update Build box to delete its conversations from here.';
  const [{ ref, deletion }] = (await home.ok('history', 'ls')).rows;
  expect(deletion.refused).toMatchObject({ code: 'host-outdated', message });
  for (const flags of [[], ['--yes']])
    expect(await home.fails('host-outdated', 'history', 'rm', ref, ...flags)).toMatchObject({ message });

  await build.ok('daemon', 'stop');
  await home.fails('host-unreachable', 'history', 'rm', ref, '--yes');
  await build.ok('daemon', 'start');
  await home.ok('history', 'rm', ref, '--yes');
  await home.fails('conversation-not-found', 'history', 'rm', ref, '--yes');
  expect([build.find(build.home, id), (await home.ok('daemon', 'status')).pid]).toEqual([[], pid]);
});

test('an older managed install is replaced under its running sessions, and the new one has all that it loads', async () => {
  const [build, home] = [await openBox([]), await openBox([])];
  const managed = join(build.home, '.local/share/signalbox/managed');
  startOlder(build, join(managed, '0.0.1-abc'));
  const { pid } = await build.ok('new', 'a', '--tool', 'shell');
  expect(await home.ok('host', 'add', 'build', '--exec', `${enter(build)} DISPLAY=:0`)).toMatchObject({ version: VERSION });
  expect([(await home.status('a@build')).pid, readdirSync(managed)]).toEqual([pid, [expect.stringContaining(VERSION)]]);
  expect(await home.ok('history', 'rm', store(build, 'old work'), '--yes', '--host', 'build')).toMatchObject({ mode: 'trash' });
});

test.skipIf(process.getuid() !== 0)('a machine that lacks something says exactly what', async () => {
  const [build, home] = [await openBox([]), await openBox([])];
  const add = async (code, command) => (await home.fails(code, 'host', 'add', 'build', '--exec', command)).message;
  const old = join(build.root, 'old');
  build.write(join(old, 'tmux'), '#!/bin/sh\necho tmux 3.0a\n', 0o755);
  expect(await add('host-not-ready', enter(build, `${old}:${build.env.PATH}`))).toBe('tmux 3.0a is too old.');
  build.write(join(old, 'node'), '#!/bin/sh\necho v20.9.0\n', 0o755);
  const withoutOthers = `unshare --mount sh -c 'mount -t tmpfs none /usr/local/bin; exec "$@"' sh ${enter(build, `${old}:/usr/bin:/bin`)} SHELL=false`;
  expect(await add('host-not-ready', withoutOthers)).toBe('Node.js 20.19 or later is missing: it has only v20.9.0.');
  expect(await add('host-unreachable', 'no-such-program')).toContain('no-such-program');
  expect(await home.ok('host', 'ls')).toEqual([]);
});
