import type { Client } from '../../client/client.js';
import { EXIT, SignalboxError } from '../../protocol/errors.js';
import { LOCAL_HOST, parseHost } from '../../protocol/keys.js';
import type { Check } from '../../protocol/types.js';
import { VERSION } from '../../protocol/version.js';
import { type Command, outcome } from '../command.js';
import { table } from '../style.js';
import { statusLine } from './daemon.js';
import { skippedNote } from './history/shared.js';

const COLOURS = { ok: 'green', warning: 'yellow', failed: 'red' } as const;

async function hostChecks(client: Client): Promise<Check[]> {
  const { hostErrors } = await client.call('sessions.survey').catch(() => ({ hostErrors: [] }));
  return (await client.call('hosts.list').catch(() => [])).map(({ name, version, link }) => {
    const { message, hint = null } = hostErrors.find(({ host }) => host === name)?.error ?? {};
    return {
      name: `host ${name}`,
      status: message ? 'warning' : 'ok',
      detail: message ?? `Signalbox ${version}, by ${link}`,
      hint,
    };
  });
}

export const doctor: Command<[], { probe?: string }> = {
  usage: 'doctor',
  summary: "Check this machine's set-up",
  options: [['--probe <tool>', 'try that tool for real, in a throwaway home against a scripted model; it costs nothing']],
  examples: ['doctor', 'doctor --probe TOOL'],
  async run({ env: given, client, terminal, scope: { host = LOCAL_HOST } }, _args, { probe: tool }) {
    const env = given as Record<string, string>;
    const { check, checkMachine } = await import('../../daemon/doctor.js');
    const daemon = async () => {
      const status = await client.call('daemon.status', { host });
      if (status.version === VERSION || !here) return statusLine(status);
      throw new SignalboxError(
        'daemon-running',
        `It is ${status.version}, and this command is ${VERSION}.`,
        'Run `signalbox daemon stop`; sessions run on.',
      );
    };
    const history = async () => {
      const index = await client.call('history.index', { host, timeoutMs: 2000 });
      const detail = `${index.conversations} conversations${index.complete ? '' : ' so far'}`;
      if (!skippedNote(index)) return `${detail}, nothing skipped`;
      throw new SignalboxError(
        'unsupported',
        `${detail}. ${skippedNote(index).split('\n')[0]}`,
        'See `signalbox history index`.',
      );
    };
    const probe = async (name: string) => {
      // The usual handler would end the process, and leave the tool running.
      const interrupted = new AbortController();
      process.removeAllListeners('SIGINT').on('SIGINT', () => interrupted.abort());
      const show = (part: string) => terminal.progress(`probing ${name}: ${part}…`);
      return (await import('../../daemon/probe.js')).probe(name, env, interrupted.signal, show);
    };
    const here = parseHost(host) === LOCAL_HOST;
    const checks = await (here ? (tool ? probe(tool) : checkMachine(env)) : client.call('daemon.check', { host, probe: tool }));
    if (!tool) checks.push(await check('daemon', daemon), await check('history', history, 'warning'));
    if (!tool && here) checks.push(...(await hostChecks(client)));
    const ok = checks.every(({ status }) => status !== 'failed');
    return outcome(
      { ok, checks },
      {
        exit: ok ? EXIT.ok : EXIT.failed,
        text: (report, style) =>
          table(
            report.checks.map(({ name, status, detail, hint }) => [
              style[COLOURS[status]](status),
              name,
              `${detail} ${style.dim(hint ?? '')}`,
            ]),
          ),
      },
    );
  },
};
