import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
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

test("a turn of Copilot's that ends on a full disk is seen to end once there is room", async ({ skip }) => {
  const box = await openBox(['copilot']);
  box.env.SIGNALBOX_HOME = join(box.root, 'disk');
  const disk = smallDisk(box, box.env.SIGNALBOX_HOME, skip);
  await box.ok('new', 'a', '--tool', 'copilot');
  box.write(join(box.project, 'wait.sh'), 'until [ -e go ]; do sleep 0.1; done');
  const { dialog } = await box.exits(5, 'send', 'a', 'RUN sh wait.sh', '--wait');
  await box.ok('respond', 'a', 'allow', '--dialog', dialog.id);
  disk.fill();
  box.write(join(box.project, 'go'), '');
  // The extension's next status is begun, and finds no room.
  await expect.poll(() => box.find(box.paths().dir, '.status.new')).not.toEqual([]);
  const [events] = box.find(box.home, 'events.jsonl');
  await expect.poll(() => readFileSync(events, 'utf8').match(/"assistant.turn_end"/g)?.length).toBe(2);
  disk.free();
  await box.reaches('a', 'idle');
  expect((await box.ask('a', 'next')).prompt).toBe('next');
});
