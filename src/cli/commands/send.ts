import { refuseOwnSession } from '../../client/own.js';
import { EXIT, SignalboxError } from '../../protocol/errors.js';
import { VERIFY, type VerifyOptions, verifyOf } from '../automation.js';
import type { Command } from '../command.js';
import { count, duration, repeated, TIMEOUT } from '../options.js';
import { readImages, readPrompt } from '../prompt.js';
import { countdown, send as deliver, follow } from '../sending.js';
import { receiptOutcome } from '../views.js';
import { endsOf, seenFromSource, sendRelayed, withRelay } from './relay.js';
import { scheduled } from './schedule.js';

interface Options extends VerifyOptions {
  id?: string;
  wait?: boolean;
  now?: boolean;
  steer?: boolean;
  command?: boolean;
  image?: string[];
  ifRole?: string;
  model?: string;
  expires?: number;
  timeout?: number;
  in?: string;
  at?: string;
  cron?: string;
  tz?: string;
  replyTo?: string;
  maxHops?: number;
}

/** Undefined for a send that goes now. The zone is this machine's, also for a session on another host. */
function timingOf({ in: delay, at, cron, tz, wait, timeout, steer, image }: Options) {
  const given = (flags: Record<string, unknown>) => Object.keys(flags).filter((flag) => flags[flag] !== undefined);
  const [flag, ...others] = given({ '--in': delay, '--at': at, '--cron': cron });
  const [clash] = [...others, ...given({ '--wait': wait, '--timeout': timeout, '--steer': steer, '--image': image })];
  if (flag && clash) throw new SignalboxError('usage', `${flag} cannot go with ${clash}.`, 'See `signalbox send --help`.');
  if (!flag && tz !== undefined) throw new SignalboxError('usage', '--tz goes with --at or --cron.');
  // A TZ that names no zone gives "Etc/Unknown", and clocks in UTC.
  return (
    flag && { in: delay, at, cron, timeZone: tz ?? Intl.DateTimeFormat().resolvedOptions().timeZone?.replace('Unknown', 'UTC') }
  );
}

export const send: Command<[string, string], Options> = {
  usage: 'send <key> <text>',
  summary: 'Send a prompt, once, and print its receipt',
  options: [
    ['--id <id>', 'repeat the command with the same id, and the prompt still arrives once'],
    ['--wait', 'wait for the end of its turn, and print the reply'],
    ['--now', 'do not queue: send it now or not at all'],
    ['--steer', 'send it into the running turn'],
    ['--command', 'it is a slash command for the tool, not a prompt'],
    ['--image <file>', 'attach an image; repeatable', repeated],
    ['--model <name>', 'switch to this model first; if that fails, send nothing'],
    ['--if-role <text>', 'send it only if the session has this role'],
    ['--expires <time>', 'give up if it is still queued after this long (default: 24h)', duration],
    ['--in <time>', 'send it after this long, such as 20m or 1h30m'],
    ['--at <time>', 'send it at this time, such as 17:30 or "tomorrow 9am"'],
    ['--cron <expression>', 'send it again and again, such as "0 3 * * *"'],
    ['--tz <zone>', "the zone of --at and --cron (default: this machine's)"],
    ['--reply-to <key>', "deliver its turn's reply, or its failure, to this session"],
    ['--max-hops <n>', 'how many relays the chain that starts here may have (default: 8)', count],
    ...VERIFY,
    TIMEOUT,
  ],
  examples: [
    'send fix "now add a test" --wait',
    'send fix - --id deploy-42 < notes.md',
    'send fix "update the dependencies" --cron "0 3 * * MON" --verify "npm test"',
    'send writer "draft the release notes" --reply-to reviewer',
    'send fix --command /compact',
    'send fix -- "--force is wrong here"',
  ],
  async run(context, [key, prompt], options) {
    const { randomUUID } = await import('node:crypto');
    const { id = randomUUID(), wait = false, now, steer, command, ifRole, model, replyTo, maxHops } = options;
    const timing = timingOf(options);
    if (maxHops !== undefined && replyTo === undefined) throw new SignalboxError('usage', '--max-hops goes with --reply-to.');
    const [target, verify] = [context.target(key), verifyOf(options)];
    const request = { id, text: await readPrompt(prompt), now, command, ifRole, model, expiresMs: options.expires, verify };
    const ends = replyTo === undefined ? undefined : endsOf(context, key, replyTo);
    if (timing) {
      const relayed = ends && { replyTo: seenFromSource(ends), maxHops };
      return scheduled(await context.client.call('schedules.create', { ...target, ...request, ...timing, ...relayed }));
    }

    const left = countdown(options.timeout);
    if (wait) await refuseOwnSession(context.client, context.env, target);
    const whole = { ...request, steer, images: readImages(options.image) };
    const { receipt, relay } =
      ends === undefined
        ? { receipt: await deliver(context, { ...target, ...whole }, left()), relay: undefined }
        : await sendRelayed(context, { ...ends, ...whole, maxHops }, left());
    if (wait) {
      const ended = await follow(context, receipt, left);
      const carried = relay && (await context.client.call('relays.get', { id }, { timeoutMs: left() }).catch(() => relay));
      return withRelay(receiptOutcome(ended, true), carried);
    }
    const ranOut = left() === 1 && (receipt.state === 'queued' || receipt.state === 'delivering');
    return withRelay({ ...receiptOutcome(receipt, false), ...(ranOut && { exit: EXIT.timedOut }) }, relay);
  },
};
