import { EXIT, SignalboxError } from '../../protocol/errors.js';
import { VERSION } from '../../protocol/version.js';
import { type Command, outcome } from '../command.js';
import { table } from '../style.js';
import { statusLine } from './daemon.js';
import { skippedNote } from './history/shared.js';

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
    const history = async () => {
      const index = await client.call('history.index', { timeoutMs: 2000 });
      const detail = `${index.conversations} conversations${index.complete ? '' : ' so far'}`;
      if (!skippedNote(index)) return `${detail}, nothing skipped`;
      throw new SignalboxError(
        'unsupported',
        `${detail}. ${skippedNote(index).split('\n')[0]}`,
        'See `signalbox history index`.',
      );
    };
    const checks = tool
      ? await (await import('../../daemon/probe.js')).probe(tool, env, (part) => terminal.progress(`probing ${tool}: ${part}…`))
      : [...(await checkMachine(env)), await check('daemon', daemon), await check('history', history, 'warning')];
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
