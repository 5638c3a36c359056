// A sandbox for each test, with short ways to drive it. A leaked process or buffer, or an unforeseen error, fails the test.
import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { openSandbox } from '../../sandbox/sandbox.js';
import { localClient } from '../../src/client/socket.js';
import { findHome } from '../../src/protocol/home.js';
import { shellWord } from '../../src/protocol/text.js';
import { isRunning, readText } from '../../src/tools/files.js';

export const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==',
  'base64',
);

export const gone = (pid) => expect.poll(() => isRunning(pid)).toBe(false);

export async function openBox(tools = ['claude']) {
  const sandbox = await openSandbox(tools);
  const cleanups = [];

  /** Runs a command with `--json`. A last argument that is an object holds its options. */
  async function json(...args) {
    const options = typeof args.at(-1) === 'object' ? args.pop() : {};
    const { code, stdout, stderr } = await sandbox.run(['--json', ...args], options);
    expect(stdout, stderr).not.toBe('');
    return { code, value: JSON.parse(stdout) };
  }

  /** Its JSON, after checking its exit code. */
  async function exits(expected, ...args) {
    const { code, value } = await json(...args);
    expect(code, `${args.join(' ').slice(0, 200)}: ${JSON.stringify(value)}`).toBe(expected);
    return value;
  }

  const ok = (...args) => exits(0, ...args);
  const status = (key) => ok('status', key);
  const screen = async (key) => (await ok('peek', key)).lines.join('\n');
  const log = () => readText(join(findHome(sandbox.env).dir, 'daemon.log')) ?? '';

  const box = {
    ...sandbox,
    ...{ json, exits, ok, status, screen, log },
    paths: () => findHome(sandbox.env),
    prompts: async () => (await sandbox.arrivals()).map(({ prompt }) => prompt),
    /** Sends a prompt, waits for its turn, and returns it as the model received it. */
    async ask(key, text) {
      await ok('send', key, text, '--wait');
      return (await sandbox.arrivals()).at(-1);
    },
    async fails(code, ...args) {
      const { code: exit, value } = await json(...args);
      expect(value.error?.code, JSON.stringify(value)).toBe(code);
      expect(exit).not.toBe(0);
      return { ...value.error, exit };
    },
    async reaches(key, state) {
      await expect.poll(async () => (await status(key)).state).toBe(state);
      return status(key);
    },
    shows: (key, text) => expect.poll(() => screen(key)).toContain(text),
    /** Presses keys in the pane, as a person would. */
    async press(key, ...keys) {
      sandbox.tmux('send-keys', '-t', (await status(key)).terminal.pane, ...keys);
    },
    async type(key, text) {
      await box.press(key, '-l', '--', text);
      await box.shows(key, text.trim());
    },
    async killDaemon() {
      const { pid } = await ok('daemon', 'status');
      process.kill(pid, 'SIGKILL');
      await gone(pid);
    },
    client() {
      const client = localClient({ env: sandbox.env, start: false });
      cleanups.push(() => client.close());
      return client;
    },
    write(path, content, mode?) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, content, { mode });
      return path;
    },
    configure: (toml) => box.write(box.paths().config, toml),
    /** Every file under a folder whose name holds this text. */
    find: (dir, text) =>
      readdirSync(dir, { recursive: true, encoding: 'utf8' }).flatMap((name) => (name.includes(text) ? join(dir, name) : [])),

    /** Runs a command on a terminal: in a pane of another tmux server, which stands for the user's own. */
    onTerminal(args, size = ['100', '30']) {
      const socket = join(sandbox.root, `outer-${cleanups.length}`);
      const outer = (...command) =>
        spawnSync('tmux', ['-u', '-f', '/dev/null', '-S', socket, ...command], { env: sandbox.env, encoding: 'utf8' }).stdout;
      const line = `trap : INT; signalbox ${args.map(shellWord).join(' ')}; echo "exit $?"; exec cat`;
      outer('new-session', '-d', '-x', size[0], '-y', size[1], '-c', sandbox.project, '/bin/sh', '-c', line);
      cleanups.push(() => outer('kill-server'));
      const text = (...flags) => outer('capture-pane', '-p', '-J', ...flags);
      return {
        text,
        outer,
        press: (...keys) => outer('send-keys', ...keys),
        shows: (part) => expect.poll(() => text()).toContain(part),
      };
    },
    afterwards: (cleanup) => cleanups.push(cleanup),
  };

  onTestFinished(async () => {
    for (const cleanup of cleanups.reverse()) await cleanup();
    const [written, buffers] = [log(), sandbox.tmux('list-buffers', '-F', '#{buffer_name}').split('\n')];
    const ofDeadPanes = sandbox.tmux('list-panes', '-a', '-F', 'ended-#{pane_pid}').split('\n');
    expect(await sandbox.close()).toEqual([]);
    expect(buffers.filter((name) => name && !ofDeadPanes.includes(name))).toEqual([]);
    expect(written).not.toMatch(/"code":"internal"|"event":"crashed"/);
  });
  return box;
}

/** A box with one idle session, `a`. */
export async function withSession(tool = 'claude', ...flags) {
  const box = await openBox([tool].filter((name) => name !== 'shell'));
  return { box, session: await box.ok('new', 'a', '--tool', tool, ...flags) };
}
