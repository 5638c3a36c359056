import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';

const SCRIPT = `
  import { closeSync, openSync } from 'node:fs';
  import { runCheck } from './src/automation/check.ts';
  import { configuredSink } from './src/automation/notifications/configured.ts';
  import { Git } from './src/worktrees/git.ts';
  const [stop, { env, stdout }, held] = [new AbortController(), process, []];
  try {
    for (;;) held.push(openSync('/dev/null'));
  } catch {}
  const results = await Promise.all([
    runCheck({ command: 'true', timeoutMs: 1000, cwd: '/', env, signal: stop.signal }).then(({ output }) => output),
    configuredSink('x', { command: ['true'], text: true }, env).send({}, stop.signal).then(({ why }) => why),
    new Git(env).run('/', 'version').catch(({ code }) => code),
  ]);
  stop.abort();
  held.forEach((file) => closeSync(file));
  stdout.write(JSON.stringify(results));`;

test('with no file descriptor left, a check, a command sink and git each fail, and the process goes on', () => {
  const node = [process.execPath, '--import', 'tsx', '--input-type=module', '--eval', SCRIPT];
  const output = execFileSync('sh', ['-c', 'ulimit -n 256; exec "$@"', 'sh', ...node], { encoding: 'utf8' });
  expect(JSON.parse(output)).toEqual(Array(3).fill(expect.stringContaining('EMFILE')));
});
