import { EXIT, SignalboxError } from '../../protocol/errors.js';
import { VERSION } from '../../protocol/version.js';
import { type Command, outcome } from '../command.js';
import { table } from '../style.js';
import { statusLine } from './daemon.js';

const COLOURS = { ok: 'green', warning: 'yellow', failed: 'red' } as const;

export const doctor: Command = {
  usage: 'doctor',
  summary: "Check this machine's set-up",
  examples: ['doctor'],
  async run({ env, client }) {
    const { check, checkMachine } = await import('../../daemon/doctor.js');
    const daemon = async () => {
      const status = await client.call('daemon.status');
      if (status.version === VERSION) return statusLine(status);
      throw new SignalboxError(
        'daemon-running',
        `It is ${status.version}, and this command is ${VERSION}.`,
        'Run `signalbox daemon stop`; sessions run on.',
      );
    };
    const checks = [...(await checkMachine(env as Record<string, string>)), await check('daemon', daemon)];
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
