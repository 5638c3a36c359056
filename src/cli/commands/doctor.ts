import { EXIT, SignalboxError } from '../../protocol/errors.js';
import { VERSION } from '../../protocol/version.js';
import { type Command, outcome } from '../command.js';
import { table } from '../style.js';
import { statusLine } from './daemon.js';

const COLOURS = { ok: 'green', warning: 'yellow', failed: 'red' } as const;

export const doctor: Command<[], { probe?: string }> = {
  usage: 'doctor',
  summary: "Check this machine's set-up",
  options: [['--probe <tool>', 'try that tool for real, in a throwaway home against a scripted model; it costs nothing']],
  examples: ['doctor', 'doctor --probe TOOL'],
  async run({ env: given, client, terminal }, _args, { probe: tool }) {
    const env = given as Record<string, string>;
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
    const checks = tool
      ? await (await import('../../daemon/probe.js')).probe(tool, env, (part) => terminal.progress(`probing ${tool}: ${part}…`))
      : [...(await checkMachine(env)), await check('daemon', daemon)];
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
