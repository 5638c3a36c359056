import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { COMMANDS, partsOf } from '../src/cli/commands/index.js';
import { openBox, withSession } from './support/box.js';

test('a bad prompt, image, folder or tool gets a clear error, and leaves nothing behind', async () => {
  const box = await openBox([]);
  const run = (code, ...args) => box.fails(code, 'run', '--tool', 'shell', ...args);
  const prompts = [
    [' \n', 'is empty'],
    ['x'.repeat(1024 * 1024 + 1), 'over the limit of 1 MB'],
    ['x'.repeat(3e6), 'over the limit of 1 MB'],
    [Buffer.from([0x61, 0x62, 0xff]), 'not valid UTF-8, at byte 3'],
    ['one\ntwo \x1b[201~', 'U+001B at line 2, column 5'],
  ];
  for (const [stdin, why] of prompts)
    expect(await run('invalid-prompt', '-', { stdin })).toMatchObject({ exit: 2, message: expect.stringContaining(why) });
  const badArgument = spawnSync('/bin/sh', ['-c', `signalbox run "$(printf 'a\\377')"`], { env: box.env, encoding: 'utf8' });
  expect(badArgument.stderr).toContain('not valid UTF-8, at byte 2');
  expect((await run('invalid-image', '--image', 'missing.png', 'x')).message).toContain('missing.png does not exist');
  expect((await run('folder-not-found', '--cwd', 'nowhere', 'x')).message).toContain(join(box.project, 'nowhere'));
  expect((await box.fails('tool-not-found', 'run', '--tool', 'claude', 'x')).hint).toContain('npm install -g');
  expect((await box.fails('tool-not-found', 'run', '--tool', 'cluade', 'x')).hint).toContain('claude');
  await box.fails('tool-not-found', 'run', 'never in a shell');
  await box.fails('invalid-key', 'new', 'a@b@c');
  expect(await box.ok('ls')).toEqual([]);

  await box.ok('new', 'a', '--tool', 'shell');
  await box.fails('invalid-image', 'send', 'a', 'x', '--image', box.write(join(box.project, 'text.png'), 'text'));
  expect(await box.ok('receipts', 'a')).toEqual([]);
});

test('an argument that would take the conversation out of our hands is refused', async () => {
  const box = await openBox();
  expect((await box.fails('unsupported', 'new', 'a', '--arg', '--continue')).message).toContain('--continue');
});

test('a tool that never gets ready is left running, as unknown', async () => {
  const box = await openBox([]);
  await box.fails('start-timeout', 'new', 'a', '--tool', 'shell', '--env', 'SHELL=/bin/cat');
  expect(await box.ok('send', 'a', 'hello')).toMatchObject({ state: 'queued', reason: 'unknown-screen' });
  expect(await box.screen('a')).toBe('');
});

test('a mistyped command, flag or key gets a suggestion', async () => {
  const box = await openBox([]);
  expect(await box.fails('usage', 'sned', 'a', 'b')).toMatchObject({ exit: 2, hint: 'Did you mean send?' });
  expect(await box.run(['send', 'a', 'b', '--wiat'])).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('--wait'),
  });
  await box.fails('usage', 'send', 'a', 'b', '--expires', 'soon');
  await box.fails('usage', 'daemon');
  await box.ok('new', 'deploy', '--tool', 'shell');
  expect((await box.fails('session-not-found', 'send', 'depoly', 'x')).hint).toBe('Did you mean agent:main:deploy@local?');
  await box.fails('session-not-found', 'rm', 'dep');
});

test('a usage error points to the help of the command that was typed', async () => {
  const box = await openBox([]);
  expect((await box.fails('usage', 'auto', 'a', '--for', 'ever', '--allow', 'ls')).hint).toBe('See `signalbox auto --help`.');
  expect((await box.fails('usage', 'host', 'rm')).hint).toBe('See `signalbox host rm --help`.');
});

test('a launch that differs is told to stop the session only if that would help', async () => {
  const box = await openBox([]);
  await box.ok('new', 'a', '--tool', 'shell');
  expect((await box.fails('launch-mismatch', 'new', 'a', '--cwd', box.home)).hint).toContain('signalbox stop');
  expect((await box.fails('launch-mismatch', 'new', 'a', '--tool', 'claude')).hint).toContain('delete this session');
});

test("every command's help has examples", async () => {
  const box = await openBox([]);
  for (const { names } of COMMANDS.map(partsOf)) {
    expect((await box.run([...names, '--help'])).stdout).toContain(`Examples:\n  signalbox ${names.join(' ')}`);
  }
  expect(existsSync(box.paths().dir)).toBe(false);
});

test('tables align by width on screen, and colour is only for a terminal that wants it', async () => {
  const box = await openBox([]);
  for (const key of ['日本語', 'plain']) await box.ok('new', key, '--tool', 'shell');
  const { stdout } = await box.run(['ls']);
  expect(
    new Set(
      stdout
        .trim()
        .split('\n')
        .map((row) => stringWidth(row.split(/STATE|idle/)[0])),
    ).size,
  ).toBe(1);
  expect(stdout).not.toContain('\x1b');
  for (const [NO_COLOR, coloured] of [
    ['', true],
    ['1', false],
  ]) {
    box.env.NO_COLOR = NO_COLOR;
    const person = box.onTerminal(['ls']);
    await person.shows('exit 0');
    expect(person.text('-e').includes('\x1b[32midle')).toBe(coloured);
  }
});

test("a tool's text cannot put escape sequences into our output", async () => {
  const { box } = await withSession('claude', '--arg=--allowedTools=Bash');
  await box.ok('send', 'a', "RUN printf 'x\\033]0;owned\\007 \\302\\233 y'", '--wait');
  expect(JSON.stringify(await box.ok('log', 'a'))).toContain('\u009b');
  for (const args of [
    ['log', 'a'],
    ['log', 'a', '--json'],
    ['status', 'a\x1b[2J\u009b'],
  ]) {
    const { stdout, stderr } = await box.run(args);
    expect(stdout + stderr).toMatch(/\\u009b/);
    expect(stdout + stderr).not.toMatch(/[\x00-\x08\x0b-\x1f\x7f-\x9f]/);
  }
});

test('run on a terminal offers a dialog in place, and notices one that is answered elsewhere', async () => {
  const { box } = await withSession();
  const person = box.onTerminal(['run', '--key', 'a', 'ASK MANY']);
  await person.shows('Which colour?');
  person.press('teal', 'Enter');
  await person.shows('Which toppings?');
  person.press('1 3', 'Enter');
  await person.shows('exit 0');
  expect((await box.results()).at(-1)).toMatch(/teal.*Cheese, Basil/);

  const second = box.onTerminal(['run', '--key', 'a', 'RUN touch made']);
  await second.shows('Enter leaves it open');
  const third = box.onTerminal(['respond', 'a', 'allow']);
  await third.shows('[y/N]');
  expect(third.text()).toContain('touch made');
  third.press('y', 'Enter');
  await second.shows('exit 0');
  expect(second.text()).toMatch(/answered elsewhere[\s\S]*DONE/);
});

test('Ctrl-C ends the waiting, names the send, and leaves it going', async () => {
  const { box } = await withSession('shell');
  const { child, done } = box.start(['send', 'a', 'sleep 600', '--wait', '--id', 'long']);
  await box.reaches('a', 'working');
  child.kill('SIGINT');
  expect(await done).toMatchObject({ code: 130, stderr: expect.stringContaining('long') });
  expect(await box.ok('receipt', 'long')).toMatchObject({ state: 'sent', turn: { state: 'running' } });
});

test('completion offers commands, flags and keys in bash', async () => {
  const box = await openBox([]);
  box.configure('[agents.ops]');
  for (const key of ['fix', 'agent:ops:deploy']) await box.ok('new', key, '--tool', 'shell');
  const offered = (line) => {
    const script = `eval "$(signalbox completion bash)"; COMP_LINE=$1 COMP_POINT=\${#1}; _signalbox; echo "\${COMPREPLY[*]}"`;
    return spawnSync('bash', ['-c', script, 'bash', `signalbox ${line}`], { env: box.env, encoding: 'utf8' }).stdout.trim();
  };
  expect(['rec', 'daemon st', 'send --st', 'send f', 'rm agent:o', 'respond fix '].map(offered)).toEqual([
    ...['receipt receipts', 'start status stop', '--steer'],
    ...['fix', 'ops:deploy', 'allow deny'],
  ]);
});

test('doctor passes on a working machine', async () => {
  const box = await openBox();
  const { checks } = await box.ok('doctor');
  expect(checks.filter(({ status }) => status === 'ok').map(({ name }) => name)).toEqual(
    expect.arrayContaining(['tmux', 'claude', 'daemon']),
  );
});
