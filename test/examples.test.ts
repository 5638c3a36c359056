// The scripts of examples/, run as a user would, on the real tools.
import { execFile, execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { openBox } from './support/box.js';

async function inRepository(tools) {
  const box = await openBox(tools);
  const options = { cwd: box.project, env: { ...box.env, ALLOW: 'touch *' } };
  const git = (...args) => execFileSync('git', ['-c', 'user.name=A', '-c', 'user.email=a@example.org', ...args], options);
  git('init', '-q', '-b', 'main');
  git('commit', '-q', '--allow-empty', '-m', 'First');
  return { box, example: (name, ...args) => promisify(execFile)(resolve('examples', name), args, options) };
}

test('fan-out.sh gives one task to three tools in three worktrees, and shows the work of each', async () => {
  const tools = ['claude', 'codex', 'gemini'];
  const { box, example } = await inRepository(tools);
  const { stdout, stderr } = await example('fan-out.sh', 'RUN touch made');
  for (const tool of tools) expect(stdout, stderr).toMatch(new RegExp(`== ${tool}, on the branch try/${tool}\n.*made`));
  expect(new Set((await box.ok('ls')).map(({ cwd }) => cwd)).size).toBe(3);
  expect(existsSync(join(box.project, 'made'))).toBe(false);
});

test("review.sh relays the writer's reply to the reviewer, once, and prints the review", async () => {
  const { box, example } = await inRepository(['claude', 'codex']);
  const { stdout } = await example('review.sh', '--quiet is missing');
  const relayed = /\[Signalbox relay\] Reply from agent:main:writer@local.*ECHO --quiet is missing/s;
  expect(await box.prompts()).toEqual(['--quiet is missing', expect.stringMatching(relayed)]);
  expect(stdout).toContain('ECHO [Signalbox relay]');
});

test('nightly.sh makes one schedule however often it is run, and a failed check goes back to the agent', async () => {
  const { box, example } = await inRepository(['claude']);
  // The scripted model obeys the line that the check prints. Six fields, so that the night comes in seconds.
  const check = 'test -e fixed || { echo RUN touch fixed; false; }';
  for (const _ of [1, 2]) await example('nightly.sh', 'tidy up', check, '*/3 * * * * *');
  expect(await box.ok('schedule', 'ls')).toHaveLength(1);
  await expect
    .poll(async () => (await box.ok('receipts', 'nightly'))[0]?.verification)
    .toMatchObject({ state: 'passed', runs: [{ exitCode: 1 }, { exitCode: 0 }] });
  await box.ok('schedule', 'rm', 'nightly');
  expect((await box.ok('diff', 'nightly')).files).toMatchObject([{ path: 'fixed' }]);
});
