import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gone, openBox, withSession } from '../support/box.js';

const file = (box, name) => join(box.project, name);
/** A command that does not end, with a child whose pid it writes down. */
const HANGS = 'sleep 600 & echo $! > pid.new; mv pid.new pid; wait';

async function hanging(box) {
  await expect.poll(() => existsSync(file(box, 'pid'))).toBe(true);
  const pid = Number(readFileSync(file(box, 'pid'), 'utf8'));
  rmSync(file(box, 'pid'));
  return pid;
}

test('a failure goes back to the agent, whose fix passes; a dialog on the way stops the wait', async () => {
  const box = await openBox();
  const check = `test -e fixed || { printf '\\033[31m10%%\\r%s failed\\033[0m\\a\\n' "$WHAT"; echo RUN touch fixed >&2; exit 3; }`;
  const stopped = await box.exits(5, 'run', '--key', 'a', 'start', '--env', 'WHAT=lint', '--verify', check, '--retries', '2');
  expect(stopped.verification).toMatchObject({
    state: 'fixing',
    runs: [{ exitCode: 3, output: 'lint failed\nRUN touch fixed' }],
  });
  await box.ok('respond', 'a', 'allow', '--dialog', stopped.dialog.id);
  const { verification } = await box.ok('wait', 'a', '--send', stopped.id);
  expect(verification).toMatchObject({ state: 'passed', fixReply: 'DONE', runs: [{ exitCode: 3 }, { exitCode: 0 }] });
  expect((await box.ok('receipt', stopped.id)).verification).toEqual(verification);
  expect(await box.prompts()).toEqual(['start', expect.stringMatching(/exited with code 3.*retry 1 of 2.*\n\nlint failed\n/)]);

  const failed = await box.run(['run', '--key', 'a', 'again', '--verify', 'echo broken; false', '--retries', '2']);
  expect(failed).toMatchObject({ code: 8, stderr: expect.stringMatching(/verification failed after 3 runs.*\n +broken/) });
  expect(await box.prompts()).toHaveLength(5);
  expect((await box.exits(7, 'run', '--key', 'a', 'FAIL 400', '--verify', 'touch ran')).verification.state).toBe('skipped');
  const unfixed = await box.exits(8, 'run', '--key', 'a', '--rm', 'x', '--verify', 'echo FAIL 400; false', '--retries', '5');
  expect(unfixed.verification).toMatchObject({ runs: [{ exitCode: 1 }], detail: expect.stringContaining('ended as failed') });
  expect([existsSync(file(box, 'ran')), await box.ok('ls')]).toEqual([false, []]);
});

test('a killed daemon leaves no command running, and its successor sends the failure once, ahead of the queue', async () => {
  const { box } = await withSession();
  const check = `test -e go || { ${HANGS}; }; echo SLOW 2; false`;
  await box.ok('send', 'a', 'start', '--id', 'v', '--verify', check, '--retries', '1');
  const pid = await hanging(box);
  expect(await box.ok('send', 'a', 'next')).toMatchObject({ state: 'queued', reason: 'busy' });
  expect((await box.status('a')).verifying).toBe(check);
  await box.killDaemon();
  await gone(pid);

  box.write(file(box, 'go'), '');
  await box.ok('daemon', 'start');
  await expect.poll(box.prompts).toHaveLength(2);
  await box.killDaemon();
  expect((await box.exits(8, 'wait', 'a', '--send', 'v')).verification.runs).toHaveLength(2);
  await box.ok('wait', 'a');
  expect(await box.prompts()).toEqual(['start', expect.stringContaining('[Signalbox verification]'), 'next']);
});

test('a command is bounded in time and output, and ends with all its processes', async () => {
  const { box } = await withSession('shell');
  const verify = (exit, ...flags) => box.exits(exit, 'send', 'a', 'true', '--wait', '--verify', ...flags);
  expect((await verify(8, HANGS, '--verify-timeout', '2s')).verification.runs).toMatchObject([
    { timedOut: true, exitCode: null },
  ]);
  await gone(await hanging(box));
  const [{ output }] = (await verify(0, 'sleep 600 & echo $! > pid; seq 1000000')).verification.runs;
  expect(output).toMatch(/^1\n2\n.*characters left out.*\n1000000$/s);
  expect(output.length).toBeLessThan(17_000);
  await gone(await hanging(box));

  const { id } = await box.ok('send', 'a', 'true', '--verify', HANGS);
  const pid = await hanging(box);
  await box.ok('interrupt', 'a');
  await gone(pid);
  expect((await box.exits(7, 'wait', 'a', '--send', id)).verification.state).toBe('skipped');

  await box.fails('id-conflict', 'send', 'a', 'true', '--id', id, '--verify', 'other');
  await box.fails('unsupported', 'send', 'a', 'true', '--verify', 'false', '--retries', '1');
  await box.fails('usage', 'run', 'x', '--retries', '1');
  const timer = await box.ok('send', 'a', 'rmdir "$PWD"', '--in', '0.1s', '--verify', 'true');
  const runs = async () => (await box.json('receipt', timer.id, { cwd: box.home })).value.verification?.runs;
  await expect.poll(runs).toMatchObject([{ exitCode: null, output: expect.stringContaining('does not exist') }]);
  box.write(file(box, 'back'), '');
});
