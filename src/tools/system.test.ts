import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { systemProgram } from '../../sandbox/system.js';
import { BY_PROC, BY_PS } from './system.js';

test.each(Object.entries({ BY_PROC, BY_PS }))('%s finds a process, its parent, its variables and its lock', async (_, system) => {
  for (const program of ['ps', 'lsof']) systemProgram(program);
  const dir = mkdtempSync(join(tmpdir(), 'signalbox-system-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const lock = join(dir, 'lock');
  const child = spawn('flock', ['--no-fork', lock, 'cat', '-u'], {
    env: { PATH: process.env.PATH, MARK: 'here' },
    detached: true,
  });
  onTestFinished(() => void child.kill());
  child.stdin.write('up');
  await once(child.stdout, 'data');

  expect(
    system
      .running()
      .find(({ pid }) => pid === child.pid)
      .argv.slice(0, 2),
  ).toEqual(['cat', '-u']);
  expect(system.status(child.pid)).toEqual({ parent: process.pid, foreground: false });
  expect(system.variables(child.pid)).toContain('MARK=here');
  expect(system.lockers(lock)).toEqual([child.pid]);

  child.stdin.end();
  await once(child, 'exit');
  expect([system.status(child.pid), system.lockers(lock)]).toEqual([undefined, []]);
});
