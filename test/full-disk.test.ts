import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isRunning } from '../src/tools/files.js';
import { openBox } from './support/box.js';

function smallDisk(box, dir, skip) {
  mkdirSync(dir, { recursive: true });
  skip(spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=4m', 'tmpfs', dir]).status !== 0, 'mounting a small disk needs root');
  box.afterwards(async () => {
    await box.ok('daemon', 'stop');
    box.tmux('kill-server');
    spawnSync('umount', ['-l', dir]);
  });
  return {
    fill: () => expect(() => writeFileSync(join(dir, 'filler'), Buffer.alloc(5e6))).toThrow('ENOSPC'),
    free: () => rmSync(join(dir, 'filler')),
  };
}

test('on a full disk a send is refused whole, and what was stored goes on once there is room', async ({ skip }) => {
  const box = await openBox([]);
  box.env.SIGNALBOX_HOME = join(box.root, 'disk');
  const disk = smallDisk(box, box.env.SIGNALBOX_HOME, skip);
  await box.ok('new', 'a', '--tool', 'shell');
  await box.ok('send', 'a', 'until [ -e go ]; do sleep 0.1; done');
  await box.ok('send', 'a', 'echo stored >> seen', '--id', 'stored');
  disk.fill();

  await box.fails('disk-full', 'send', 'a', 'echo refused >> seen', '--id', 'refused');
  await box.fails('disk-full', 'new', 'b', '--tool', 'shell');
  box.write(join(box.project, 'go'), '');
  await box.reaches('a', 'idle');
  expect(await box.ok('ls')).toMatchObject([{ queued: 1 }]);
  disk.free();
  await box.ok('wait', 'a');
  await box.fails('receipt-not-found', 'receipt', 'refused');
  expect(readFileSync(join(box.project, 'seen'), 'utf8')).toBe('stored\n');
});

test('a relaunch that finds no room keeps the queue, and is made once there is', async ({ skip }) => {
  const box = await openBox([]);
  const { id, pid } = await box.ok('new', 'a', '--tool', 'shell');
  process.kill(pid, 'SIGKILL');
  await box.reaches('a', 'exited');
  const folder = join(box.paths().dir, 'sessions', id);
  const disk = smallDisk(box, folder, skip);
  disk.fill();
  const sending = box.json('send', 'a', 'echo back', '--wait');
  const launches = new Set();
  await expect.poll(() => launches.add(readdirSync(folder).find((name) => name.startsWith('launch-'))).size).toBeGreaterThan(2);
  disk.free();
  expect((await sending).value).toMatchObject({ state: 'sent', reply: 'back' });
});

test("Copilot's extension outlives a turn that ends on a full disk", async ({ skip }) => {
  const box = await openBox(['copilot']);
  box.env.SIGNALBOX_HOME = join(box.root, 'disk');
  const disk = smallDisk(box, box.env.SIGNALBOX_HOME, skip);
  const { pane } = (await box.ok('new', 'a', '--tool', 'copilot')).terminal;
  const { pid } = JSON.parse(readFileSync(box.find(box.paths().dir, '.status')[0], 'utf8'));
  await box.type('a', 'by hand');
  disk.fill();
  box.tmux('send-keys', '-t', pane, 'Enter');
  await expect.poll(() => box.tmux('capture-pane', '-p', '-t', pane)).toContain('ECHO by hand');
  disk.free();
  expect(await box.ask('a', 'next')).toMatchObject({ prompt: 'next', history: ['by hand'] });
  expect(isRunning(pid)).toBe(true);
});
