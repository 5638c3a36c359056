import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { installTool } from '../sandbox/install.js';
import { gone, openBox, withSession } from './support/box.js';

const transcriptOf = (box, id) => box.find(box.home, `${id}.jsonl`)[0];

/** Types a slash command in the pane, and returns the conversation that it leads to. */
async function moveBy(box, command) {
  const { conversationId } = await box.status('a');
  await box.type('a', `${command} `);
  await box.press('a', 'Enter');
  await expect.poll(async () => (await box.status('a')).conversationId).not.toBe(conversationId);
  return (await box.status('a')).conversationId;
}

test('however the tool ends, the next send resumes its conversation', async () => {
  const { box, session } = await withSession();
  const serverPid = () => Number(box.tmux('display', '-p', '#{pid}'));
  const endings = {
    exit: () => box.json('send', 'a', '/exit', '--command'),
    kill: ({ pid }) => process.kill(pid, 'SIGKILL'),
    'kill-pane': ({ terminal }) => box.tmux('kill-pane', '-t', terminal.pane),
    'kill-session': ({ terminal }) => box.tmux('kill-session', '-t', `=${terminal.session}`),
    'kill-server': () => box.tmux('kill-server'),
    'server crash': () => process.kill(serverPid(), 'SIGKILL'),
    async reboot({ pid }) {
      await box.killDaemon();
      for (const id of [serverPid(), pid]) process.kill(id, 'SIGKILL');
    },
  };
  const history = [(await box.ask('a', 'first')).prompt];
  for (const [name, end] of Object.entries(endings)) {
    const before = await box.status('a');
    await end(before);
    await box.reaches('a', 'exited');
    expect(await box.ask('a', `after ${name}`), name).toMatchObject({ history, conversation: session.conversationId });
    expect(await box.status('a')).toMatchObject({ id: session.id, resumed: true, notice: null });
    await gone(before.pid);
    history.push(`after ${name}`);
  }
});

test('restart keeps the conversation, the role and the model, or takes another model', async () => {
  const { box, session } = await withSession('claude', '--role', 'ROLE_ONE', '--model', 'sonnet');
  await box.ask('a', 'first');
  expect(await box.ok('restart', 'a')).toMatchObject({ resumed: true, model: 'sonnet', conversationId: session.conversationId });
  expect(await box.ask('a', 'second')).toMatchObject({
    history: ['first'],
    role: 'ROLE_ONE',
    model: expect.stringContaining('sonnet'),
  });
  expect(await box.ok('restart', 'a', '--model', 'haiku')).toMatchObject({ resumed: true, model: 'haiku' });
  expect(await box.ask('a', 'third')).toMatchObject({ history: ['first', 'second'], model: expect.stringContaining('haiku') });

  await box.ok('stop', 'a');
  expect(await box.ok('new', 'a', '--role', 'ROLE_TWO')).toMatchObject({ id: session.id, resumed: true, model: 'haiku' });
  expect(await box.ask('a', 'fourth')).toMatchObject({ role: 'ROLE_TWO', conversation: session.conversationId });
});

test('after /clear or /resume in the pane, the newer conversation is resumed', async () => {
  const { box, session } = await withSession();
  await box.ask('a', 'old');
  const cleared = await moveBy(box, '/clear');
  await box.ask('a', 'new');
  await box.ok('restart', 'a');
  expect(await box.ask('a', 'where')).toMatchObject({ history: ['new'], conversation: cleared });
  await moveBy(box, `/resume ${session.conversationId}`);
  await box.ok('restart', 'a');
  expect(await box.ask('a', 'and now')).toMatchObject({ history: ['old'], conversation: session.conversationId });
});

test('a /clear with no prompt yet stays cleared, even if the daemon was down for it', async () => {
  const { box, session } = await withSession();
  await box.ask('a', 'old');
  await box.type('a', '/clear ');
  await box.killDaemon();
  box.tmux('send-keys', '-t', session.terminal.pane, 'Enter');
  await expect.poll(() => box.find(join(box.home, '.claude/projects'), '.jsonl').length).toBe(2);
  await expect.poll(() => readFileSync(box.find(box.paths().dir, 'starts')[0], 'utf8')).toContain('"clear"');
  box.tmux('kill-server');
  await gone(session.pid);
  expect(await box.ask('a', 'new')).toMatchObject({ history: [] });
});

test('with the tail gone the next candidate is resumed; with none it starts afresh; both say so', async () => {
  const { box, session } = await withSession();
  await box.ask('a', 'old');
  const cleared = await moveBy(box, '/clear');
  await box.ask('a', 'new');
  await box.ok('stop', 'a');
  rmSync(transcriptOf(box, cleared));
  expect(await box.ok('restart', 'a')).toMatchObject({
    ...{ resumed: true, conversationId: session.conversationId },
    notice: expect.stringContaining(cleared),
  });
  expect((await box.ask('a', 'where')).history).toEqual(['old']);

  await box.ok('stop', 'a');
  rmSync(transcriptOf(box, session.conversationId));
  expect((await box.run(['restart', 'a'])).stdout).toContain('started afresh');
  const { resumed, conversationId } = await box.status('a');
  expect(resumed).toBe(false);
  expect([session.conversationId, cleared]).not.toContain(conversationId);
  expect(await box.ask('a', 'alone')).toMatchObject({ history: [], conversation: conversationId });
});

test("an unprompted session, a reset one, and a new one under a deleted one's name resume nothing", async () => {
  const { box } = await withSession();
  expect(await box.ok('restart', 'a')).toMatchObject({ resumed: false, notice: null, state: 'idle' });
  await box.ask('a', 'first');
  await box.ok('reset', 'a');
  await box.ok('restart', 'a');
  expect((await box.ask('a', 'second')).history).toEqual([]);
  const said = async (...flags) => (await box.ok('log', 'a', ...flags)).map(({ text }) => text);
  expect(await said()).toEqual(['second', 'ECHO second']);
  expect(await said('--all')).toEqual(['first', 'ECHO first', 'second', 'ECHO second']);

  await box.ok('rm', 'a');
  expect(await box.ok('new', 'a')).toMatchObject({ resumed: false, lastSend: null });
  expect((await box.ask('a', 'third')).history).toEqual([]);
});

test('two sessions in one folder never swap, and a tool that the agent starts moves nothing', async () => {
  const { box, session } = await withSession('claude', '--arg=--allowedTools=Bash');
  await box.ok('new', 'b');
  await box.ask('b', 'I am b');
  // The child even loads our own hooks.
  const child = `RUN claude -p nested --settings ${box.find(join(box.paths().dir, 'sessions', session.id), 'settings.json')[0]} </dev/null`;
  await box.ask('a', child);
  expect((await box.results()).join()).toContain('ECHO nested');
  await Promise.all(['a', 'b'].map((key) => box.ok('restart', key)));
  expect(await box.ask('a', 'who')).toMatchObject({ history: [child], conversation: session.conversationId });
  expect((await box.ask('b', 'who')).history).toEqual(['I am b']);
});

test('a conversation that another live process has open is refused', async () => {
  const { box, session } = await withSession();
  await box.ask('a', 'mine');
  await box.ok('stop', 'a');
  await box.ok('new', 'outside', '--tool', 'shell');
  await box.ok('send', 'outside', `claude --resume ${session.conversationId}`);
  await expect
    .poll(() =>
      box
        .find(join(box.home, '.claude/sessions'), '.json')
        .map((path) => readFileSync(path, 'utf8'))
        .join(),
    )
    .toContain(session.conversationId);
  await box.fails('conversation-in-use', 'restart', 'a');
  await box.ok('rm', 'outside');
  expect(await box.ok('restart', 'a')).toMatchObject({ resumed: true });
});

test("the session's own config folder wins over the daemon's, and is left as it was, with the user's hooks running", async () => {
  const box = await openBox();
  await box.ok('daemon', 'start', { env: { CLAUDE_CONFIG_DIR: join(box.home, 'daemons') } });
  const own = join(box.home, 'own');
  renameSync(join(box.home, '.claude'), own);
  renameSync(join(box.home, '.claude.json'), join(own, '.claude.json'));
  const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: `echo ran >> ${box.root}/hook` }] }] };
  const settings = JSON.stringify({ permissions: { defaultMode: 'default' }, hooks });
  box.write(join(own, 'settings.json'), settings);

  await box.ok('run', '--key', 'a', '--env', `CLAUDE_CONFIG_DIR=${own}`, 'first');
  await box.ok('restart', 'a');
  expect((await box.ask('a', 'second')).history).toEqual(['first']);
  expect(readFileSync(join(own, 'settings.json'), 'utf8')).toBe(settings);
  expect(readFileSync(join(box.root, 'hook'), 'utf8')).toBe('ran\nran\n');
  expect(existsSync(join(box.home, 'daemons'))).toBe(false);
  expect(box.find(box.project, '')).toEqual([]);
});

test('unusual folders work, and one that has vanished gives a clear error', async () => {
  const box = await openBox();
  const folders = ["it's a #{dir} $HOME;", 'проект 日本語 🙂 cafe\u0301', join(...Array(6).fill('long'.repeat(15)))].map((name) =>
    join(box.project, name),
  );
  for (const folder of folders) mkdirSync(folder, { recursive: true });
  symlinkSync(folders[1], join(box.root, 'link'));
  for (const [n, cwd] of [...folders, join(box.root, 'link')].entries()) {
    await box.ok('run', '--key', `s${n}`, '--cwd', cwd, `in ${n}`);
    expect(await box.ok('restart', `s${n}`)).toMatchObject({ cwd, resumed: true });
    expect((await box.ask(`s${n}`, 'where')).history).toEqual([`in ${n}`]);
    if (n) await box.ok('rm', `s${n}`);
  }
  rmSync(folders[0], { recursive: true });
  expect((await box.fails('folder-not-found', 'restart', 's0')).message).toContain(folders[0]);
  process.kill((await box.status('s0')).pid, 'SIGKILL');
  await box.reaches('s0', 'exited');
  expect(await box.exits(3, 'send', 's0', 'hello')).toMatchObject({
    reason: 'launch-failed',
    detail: expect.stringContaining(folders[0]),
  });
});

test('a tool that dies at every launch is relaunched once, and its last lines are shown', async () => {
  const box = await openBox();
  rmSync(join(box.bin, 'claude'));
  const wrapper = (body) => box.write(join(box.bin, 'claude'), `#!/bin/sh\necho >> ${box.root}/launches\n${body}\n`, 0o755);
  wrapper(`${installTool('claude')} "$@"`);
  await box.ok('run', '--key', 'a', 'first');
  await box.ok('send', 'a', '/exit', '--command', '--wait');
  await box.reaches('a', 'exited');

  wrapper('echo "licence expired"; exit 9');
  expect(await box.exits(3, 'send', 'a', 'hello')).toMatchObject({
    reason: 'launch-failed',
    detail: expect.stringContaining('licence expired'),
  });
  expect(await box.status('a')).toMatchObject({
    state: 'exited',
    exitCode: 9,
    lastLines: expect.arrayContaining(['licence expired']),
  });
  expect(readFileSync(join(box.root, 'launches'), 'utf8')).toBe('\n\n');
  expect((await box.fails('launch-failed', 'new', 'b')).message).toMatch(/exit code 9.*licence expired/s);
  expect(await box.ok('ls')).toHaveLength(1);
});

test('a tool that every prompt kills is not relaunched for ever', async () => {
  const { box } = await withSession('shell');
  await box.ok('send', 'a', 'until [ -e go ]; do sleep 0.1; done');
  for (const id of ['1', '2', '3', '4', '5', '6']) await box.ok('send', 'a', 'echo poisoned; exit 3', '--id', id);
  box.write(join(box.project, 'go'), '');
  expect(await box.exits(3, 'wait', 'a', '--send', '6')).toMatchObject({
    reason: 'crash-loop',
    detail: expect.stringContaining('poisoned'),
  });
  expect((await box.ok('receipts', 'a')).map(({ turn }) => turn?.state)).toEqual([
    'completed',
    'lost',
    'lost',
    'lost',
    'lost',
    undefined,
    undefined,
  ]);
});

test('a send that relaunches into another conversation says so', async () => {
  const { box, session } = await withSession();
  await box.ask('a', 'first');
  process.kill(session.pid, 'SIGKILL');
  await box.reaches('a', 'exited');
  rmSync(transcriptOf(box, session.conversationId));
  expect((await box.run(['send', 'a', 'second', '--wait'])).stderr).toContain('started afresh');
  expect((await box.ok('run', '--key', 'a', 'third')).notice).toBeNull();
});

test("a relaunch keeps the agent's arguments and a model chosen in the pane, and forgets flags that it died of", async () => {
  const box = await openBox();
  box.configure('[agents.main]\nargs = ["--allowedTools=Bash"]');
  await box.ok('run', '--key', 'a', '--model', 'opus', 'first');
  const { dialog } = (await box.json('send', 'a', '/model sonnet', '--command', '--wait')).value;
  if (dialog) await box.ok('respond', 'a', '--option', '1', '--dialog', dialog.id);
  await expect.poll(async () => (await box.status('a')).model).toBe('sonnet');
  await box.ok('stop', 'a');
  await box.fails('launch-failed', 'new', 'a', '--arg=--bogus');
  await box.ok('restart', 'a');
  await box.ok('stop', 'a');
  await box.ok('new', 'a', '--arg=--verbose');
  expect(await box.ask('a', 'RUN touch made')).toMatchObject({ history: ['first'], model: expect.stringContaining('sonnet') });
});
