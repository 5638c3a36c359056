import { existsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { localClient } from '../../client/socket.js';
import { SignalboxError } from '../../protocol/errors.js';
import type { Environment } from '../../protocol/home.js';
import { type Command, type Context, outcome } from '../command.js';

/** Neither systemd nor launchd knows when the daemon has begun to listen. */
const CHECKS = { count: 300, everyMs: 100 };

async function serviceOf({ env }: Context) {
  const service = await import('../../daemon/service.js');
  return { ...service, unit: service.unitOf(env) };
}

async function runningPid(env: Environment): Promise<number | undefined> {
  const client = localClient({ env, start: false });
  const status = await client.call('daemon.status').catch(() => undefined);
  client.close();
  return status?.pid;
}

export const daemonInstall: Command<[], { print?: boolean }> = {
  usage: 'daemon install',
  summary: 'Run the daemon as a systemd user service or a launchd agent, from login on',
  options: [['--print', "print the service's file, and change nothing"]],
  examples: ['daemon install', 'daemon install --print'],
  local: true,
  async run(context, _args, { print }) {
    const { env } = context;
    const { unit, install } = await serviceOf(context);
    const { name, path } = unit;
    if (print) return outcome({ name, path, text: unit.text }, { text: ({ text }) => text.trimEnd() });
    const before = await runningPid(env);
    const why = await install(unit, env);
    if (why) {
      return outcome(
        { name, path, started: false, pid: null, why },
        {
          text: (value) => `Wrote ${value.path}, but could not start it.`,
          note: (value) => `${value.why}\nRun this again from a login session. Until then, any command starts the daemon.`,
        },
      );
    }
    for (let check = 0; check < CHECKS.count; check++, await delay(CHECKS.everyMs)) {
      const pid = await runningPid(env);
      if (pid === undefined || pid === before) continue;
      return outcome(
        { name, path, started: true, pid, why: null },
        { text: (value) => `Wrote ${value.path}. The daemon runs as the service ${name}, with pid ${pid}.` },
      );
    }
    throw new SignalboxError('service-failed', `${path} is installed, but its daemon does not answer.`, `See ${unit.logs}.`);
  },
};

export const daemonUninstall: Command = {
  usage: 'daemon uninstall',
  summary: 'Stop and remove the service; the sessions run on',
  examples: ['daemon uninstall'],
  local: true,
  async run(context) {
    const { unit, uninstall } = await serviceOf(context);
    const removed = existsSync(unit.path);
    const why = (removed && (await uninstall(unit, context.env))) || null;
    return outcome(
      { name: unit.name, path: unit.path, removed, why },
      {
        text: ({ path }) => (removed ? `Removed ${path}. The sessions run on.` : `There is no service at ${path}.`),
        note: (value) => (value.why ? `If it runs, it was not stopped. ${value.why}` : ''),
      },
    );
  },
};
