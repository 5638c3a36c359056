import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { systemProgram } from '../sandbox/system.js';
import { unitFor } from '../src/daemon/units.js';
import { isRunning } from '../src/tools/files.js';
import { openBox, withSession } from './support/box.js';

test('systemd reads the unit as it was meant, whatever the paths hold, and no key is in it', async () => {
  const box = await openBox([]);
  const home = join(box.root, 'a b %h $HOME "c" \\ é');
  const env = { SIGNALBOX_HOME: home, SOME_API_KEY: 'dummy-key' };
  box.write(join(box.bin, 'systemctl'), '#!/bin/sh\necho no bus >&2; exit 1', 0o755);
  const { path, name, ...result } = await box.ok('daemon', 'install', { env });
  expect(result).toEqual({ started: false, pid: null, why: 'systemctl: no bus' });
  expect(readFileSync(path, 'utf8')).not.toContain('dummy-key');

  const verify = (more = {}) =>
    spawnSync(systemProgram('systemd-analyze'), ['--user', 'verify', path], {
      env: { ...box.env, XDG_RUNTIME_DIR: box.env.TMPDIR, ...more },
      encoding: 'utf8',
    });
  expect(verify()).toMatchObject({ status: 0, stderr: '' });
  const asRead = verify({ SYSTEMD_LOG_LEVEL: 'debug' }).stdout;
  for (const line of [`Environment: SIGNALBOX_HOME=${home}\n`, 'KillMode: process\n', 'serve --replace\n'])
    expect(asRead).toContain(line);

  expect((await box.ok('daemon', 'install', '--print')).name).toBe('signalbox');
  expect(await box.ok('daemon', 'uninstall')).toMatchObject({ removed: false });
  expect(await box.ok('daemon', 'uninstall', { env })).toMatchObject({ name, removed: true });
  expect(existsSync(path)).toBe(false);
  await box.fails('usage', 'daemon', 'install', '--host', 'build');
});

test('the service replaces a daemon started on demand, a command starts the service, and sessions outlive each', async () => {
  const { box, session } = await withSession('shell');
  const pidFile = join(box.root, 'service.pid');
  const systemctl = `#!/bin/sh
    case $2 in
      enable | start) eval "set -- $(sed -n 's/^ExecStart=":/"/p' ~/.config/systemd/user/signalbox.service)"
        "$@" </dev/null >/dev/null 2>&1 & echo $! > ${pidFile} ;;
      disable) kill $(cat ${pidFile}) ;;
    esac`;
  box.write(join(box.bin, 'systemctl'), systemctl, 0o755);
  const servicePid = () => Number(readFileSync(pidFile, 'utf8'));
  const onDemand = await box.ok('daemon', 'status');

  const { pid } = await box.ok('daemon', 'install');
  expect([pid, isRunning(onDemand.pid)]).toEqual([servicePid(), false]);
  await box.ok('daemon', 'stop');
  expect(await box.status('a')).toMatchObject({ pid: session.pid });
  expect(servicePid()).not.toBe(pid);
  await expect.poll(async () => (await box.json('daemon', 'status')).value.pid).toBe(servicePid());

  await box.ok('daemon', 'uninstall');
  await expect.poll(() => isRunning(servicePid())).toBe(false);
  expect(await box.status('a')).toMatchObject({ state: 'idle', pid: session.pid });
});

test("a launchd agent keeps paths as text, and leaves the daemon's children running", () => {
  const { path, text } = unitFor('darwin', { HOME: '/Users/a & b', PATH: '/<bin>' }, ['/a & b/node', 'serve'], 501);
  expect(path).toBe('/Users/a & b/Library/LaunchAgents/signalbox.plist');
  for (const part of [
    '<string>/a &#38; b/node</string>',
    '<string>/&#60;bin&#62;</string>',
    '<key>AbandonProcessGroup</key><true/>',
  ])
    expect(text).toContain(part);
});
