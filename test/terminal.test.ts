import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Control } from '../src/terminal/control.js';
import { Pane } from '../src/terminal/pane.js';
import { findTmux } from '../src/terminal/tmux.js';
import { isRunning } from '../src/tools/files.js';
import { gone, openBox, withSession } from './support/box.js';

const controlOf = (box, ...command) =>
  new Control(findTmux(box.env.PATH), ['-u', '-S', box.paths().tmuxSocket, '-C', ...command], () => undefined);
const reply = async (box, text, key = 'a') => (await box.ok('send', key, text, '--wait')).reply;

test("the user's tmux.conf, a missing locale, copy mode and an outer tmux change nothing", async () => {
  const box = await openBox();
  box.write(join(box.home, '.tmux.conf'), 'set -g base-index 7\nset -g destroy-unattached on\nset -g default-command false\n');
  Object.assign(box.env, { TMUX: `${box.root}/outer,1,0`, TMUX_PANE: '%9', LC_ALL: 'C' });
  const { terminal } = await box.ok('new', '名前');
  box.tmux('copy-mode', '-t', terminal.pane);
  expect((await box.ask('名前', 'one\ntwo é 漢')).prompt).toBe('one\ntwo é 漢');
  expect(await box.screen('名前')).toContain('two é 漢');
  expect(box.tmux('display', '-p', '-t', terminal.pane, '#{pane_in_mode}')).toBe('1');
});

test("a tool gets its caller's environment, kept private, and no other's", async () => {
  const box = await openBox([]);
  await box.ok('daemon', 'start', { env: { OF_DAEMON: 'x' } });
  const secret = "s3cret 'quoted' $(id)\nsecond";
  const env = { SECRET: secret, TMUX: 'outer', SIGNALBOX_AGENT: 'main', CLAUDECODE: '1', OVERRIDDEN: 'caller' };
  const session = await box.ok('new', 'a', '--tool', 'shell', '--env', 'OVERRIDDEN=flag', { env });
  await box.ok('new', 'b', '--tool', 'shell');
  await box.ok('restart', 'a');
  const { pid } = await box.status('a');
  const seen = Object.fromEntries(
    readFileSync(`/proc/${pid}/environ`, 'utf8')
      .split('\0')
      .map((entry) => entry.split(/=(.*)/s)),
  );
  expect(seen).toMatchObject({ SECRET: secret, OVERRIDDEN: 'flag', SIGNALBOX_SESSION: session.id });
  expect(Object.keys(seen).filter((name) => /^(TMUX|OF_DAEMON|SIGNALBOX_AGENT|CLAUDECODE)/.test(name))).toEqual([]);
  expect(await reply(box, 'echo "[$SECRET]"', 'b')).toBe('[]');

  const holders = box
    .find(box.paths().dir, '')
    .filter((path) => statSync(path).isFile() && readFileSync(path).includes('s3cret'));
  expect(holders.map((path) => statSync(path).mode & 0o777)).toEqual([0o600]);
  expect(box.tmux('show-environment', '-g') + box.tmux('list-panes', '-a', '-F', '#{pane_start_command}')).not.toMatch(
    /s3cret|OF_DAEMON/,
  );
  await box.ok('rm', 'a');
  expect(box.find(box.paths().dir, session.id)).toEqual([]);
});

test('a shell takes commands of several lines, waits for a draft, and can be interrupted', async () => {
  const { box } = await withSession('shell');
  expect(await box.ok('send', 'a', 'for n in 1 2; do\n\techo "n=$n"\ndone', '--wait')).toMatchObject({
    evidence: 'typed',
    reply: 'n=1\nn=2',
  });
  expect(await reply(box, "printf 'no line end'")).toBe('no line end');
  expect(await reply(box, `echo ${'wide '.repeat(60)}end`)).toBe(`${'wide '.repeat(60)}end`);
  expect((await reply(box, 'seq 300')).split('\n')).toHaveLength(300);

  await box.type('a', 'echo mine');
  const { id, reason } = await box.ok('send', 'a', 'sleep 600');
  expect(reason).toBe('draft');
  await box.press('a', 'C-u');
  await box.reaches('a', 'working');
  expect(await box.exits(3, 'send', 'a', 'y', '--steer')).toMatchObject({ reason: 'steer-unsupported' });
  await box.ok('interrupt', 'a');
  expect(await box.exits(7, 'wait', 'a', '--send', id)).toMatchObject({ turn: { state: 'interrupted' } });
  for (const command of [
    ['fork', 'a'],
    ['log', 'a'],
    ['new', 'b', '--tool', 'shell', '--model', 'x'],
  ])
    await box.fails('unsupported', ...command);
});

test('a flood in one pane holds up no other', async () => {
  const { box } = await withSession('shell');
  await box.ok('send', 'a', 'yes "%end 1 1 1"');
  expect((await box.ok('run', '--tool', 'shell', 'echo calm')).reply).toBe('calm');
  expect(await box.screen('a')).toContain('%end 1 1 1');
  await box.ok('interrupt', 'a');
});

test('every death is noticed with its exit code, with nobody asking', async () => {
  const box = await openBox([]);
  const sessions = await Promise.all(Array.from({ length: 12 }, (_, n) => box.ok('new', `s${n}`, '--tool', 'shell')));
  const codes = new Map();
  await box
    .client()
    .subscribe({ onEvent: ({ session }) => session?.state === 'exited' && codes.set(session.id, session.exitCode) });
  for (const { id, pid } of sessions) {
    process.kill(pid, 'SIGKILL');
    await expect.poll(() => codes.get(id)).toBe(137);
  }
});

test('a tool that ignores SIGHUP is killed', async () => {
  const { box, session } = await withSession('shell');
  await reply(box, "trap '' HUP");
  await box.ok('stop', 'a');
  await gone(session.pid);
});

test('a pane that someone else has taken over is never typed into or killed', async () => {
  const { box, session } = await withSession('shell');
  await box.ok('daemon', 'stop');
  box.tmux('respawn-pane', '-k', '-t', session.terminal.pane, '/bin/cat');
  const foreign = Number(box.tmux('display', '-p', '-t', session.terminal.pane, '#{pane_pid}'));
  expect((await box.status('a')).state).toBe('exited');
  expect(await reply(box, 'echo ours')).toBe('ours');
  await box.ok('rm', 'a');
  expect(isRunning(foreign)).toBe(true);
  expect(box.tmux('capture-pane', '-p', '-t', session.terminal.pane)).toBe('');
});

test("a pane id that a new server has given to another session's pane is not taken for the old one", async () => {
  const { box, session } = await withSession('shell');
  box.tmux('kill-server');
  await box.reaches('a', 'exited');
  const other = await box.ok('new', 'b', '--tool', 'shell');
  expect(other.terminal.pane).toBe(session.terminal.pane);
  expect(await reply(box, 'echo for a')).toBe('for a');
  await box.ok('rm', 'a');
  expect(await box.status('b')).toMatchObject({ state: 'idle', pid: other.pid });
  expect(await box.screen('b')).not.toContain('for a');
});

test('the sessions go on if the control client or the hub is killed', async () => {
  const { box, session } = await withSession('shell');
  const controlPid = () => Number(box.tmux('list-clients', '-F', '#{client_pid}'));
  for (const cut of [(pid) => process.kill(pid, 'SIGKILL'), () => box.tmux('kill-session', '-t', '=signalbox')]) {
    const before = controlPid();
    cut(before);
    await expect.poll(() => ![0, before].includes(controlPid())).toBe(true);
    expect(await reply(box, 'sleep 0.3; echo still')).toBe('still');
  }
  expect((await box.status('a')).pid).toBe(session.pid);
});

test('attach shows the live terminal from inside another tmux, never shrinks it below 80x24, and outlasts a restart', async () => {
  const { box } = await withSession('shell');
  await reply(box, 'echo earlier');
  const person = box.onTerminal(['attach', 'a'], ['60', '12']);
  await person.shows('agent:main:a@local');
  await person.shows('earlier');
  person.press('stty size', 'Enter');
  await box.shows('a', '24 80');
  await box.ok('restart', 'a');
  expect(await reply(box, 'stty size')).toBe('24 80');
  await person.shows('24 80');
  person.press('C-b', 'd');
  await person.shows('exit 0');
  await box.fails('usage', 'attach', 'a');
});

test("a shell takes neither a script's question nor a recalled command for its own prompt", async () => {
  const { box } = await withSession('shell');
  await box.ok('send', 'a', 'until [ -e go ]; do sleep 0.1; done');
  await box.press('a', 'Up');
  box.write(join(box.project, 'go'), '');
  await box.ok('wait', 'a');
  expect(await box.exits(3, 'send', 'a', 'echo joined', '--now')).toMatchObject({ reason: 'draft' });
  await box.press('a', 'C-u');

  box.write(join(box.project, 'ask.sh'), 'read -p "Delete all? [y/n] > " answer');
  await box.ok('send', 'a', 'bash ask.sh');
  await box.shows('a', 'Delete all?');
  expect(await box.ok('send', 'a', 'y')).toMatchObject({ state: 'queued', reason: 'busy' });
  await box.ok('interrupt', 'a');
  await box.ok('send', 'a', 'echo "unclosed');
  await box.reaches('a', 'unknown');
  expect((await box.ok('interrupt', 'a')).state).toBe('idle');
});

test("a killed daemon's control client does not keep a killed tmux server from being replaced", async () => {
  const { box } = await withSession('shell');
  await box.ok('send', 'a', 'until [ -e go ]; do sleep 0.1; done; yes');
  const [client, server] = box.tmux('list-clients', '-F', '#{client_pid} #{pid}').split(' ').map(Number);
  // Stopped first, so that it dies with output on its way to it.
  const { pid } = await box.ok('daemon', 'status');
  process.kill(pid, 'SIGSTOP');
  box.write(join(box.project, 'go'), '');
  box.tmux('refresh-client', '-t', `client-${client}`, '-A', '%1:continue');
  await expect.poll(() => box.tmux('capture-pane', '-p', '-t', '%1')).toContain('y\ny\n');
  process.kill(pid, 'SIGKILL');
  await gone(pid);
  box.tmux('kill-server');
  await box.ok('daemon', 'start');
  await Promise.all([gone(client), gone(server)]);
  expect(await reply(box, 'echo back')).toBe('back');
});

test('a key pressed between the last look and the paste stops the paste', async () => {
  const { box, session } = await withSession('shell');
  const person = box.onTerminal(['attach', 'a']);
  await person.shows('agent:main:a');
  const control = controlOf(box, 'attach', '-t', '=signalbox');
  box.afterwards(() => control.close());
  const launchId = box.tmux('display', '-p', '-t', session.terminal.pane, '#{@signalbox-launch}');
  const pane = new Pane(Object.assign(control, { pasteFlags: [] }), {
    id: session.terminal.pane,
    pid: session.pid,
    launchId,
    sessionId: session.id,
  });
  const activity = async () => pane.look().then(() => pane.activity);
  const before = await activity();
  await expect.poll(() => person.press('Left') === '' && activity()).not.toBe(before);
  box.tmux('set-buffer', '-b', 'ours', 'text');
  expect([await pane.paste('ours', before), await pane.paste('ours', await activity())]).toEqual([false, true]);
});

test("a control client's first command runs after the one that attaches it", async () => {
  const box = await openBox([]);
  await box.ok('new', 'a', '--tool', 'shell');
  for (let hub = 0; hub < 50; hub++) {
    const control = controlOf(box, 'new-session', '-s', `hub${hub}`, 'cat');
    expect(await control.run(['display', '-p', '#{client_session}'])).toEqual([`hub${hub}`]);
    await control.close();
    box.tmux('kill-session', '-t', `=hub${hub}`);
  }
});

test("looking at a pane gives its text as it is, and keeps none of it in tmux's memory", async () => {
  const { box, session } = await withSession('shell');
  const text = String.raw`a\b\\c \033 $x "é" 漢`;
  box.write(join(box.project, 'page'), `${text} ${'x'.repeat(90)}\n`.repeat(50));
  await reply(box, 'cat page');
  const client = box.client();
  const status = `/proc/${box.tmux('display', '-p', '#{pid}')}/status`;
  const kbAfter = async (looks) => {
    for (let look = 0; look < looks; look++) await client.call('sessions.explain', { key: session.key });
    return Number(/RssAnon:\s*(\d+)/.exec(readFileSync(status, 'utf8'))[1]);
  };
  const warm = await kbAfter(400);
  // A leak of the page would be over 4 kB a look.
  expect((await kbAfter(500)) - warm).toBeLessThan(1000);
  expect(await box.screen('a')).toContain(`${text} x`);
});
