import { refuseOwnSession } from '../../client/own.js';
import { asSignalboxError, SignalboxError } from '../../protocol/errors.js';
import { addressOf, resolveTarget, type Target } from '../../protocol/keys.js';
import { isOver } from '../../protocol/receipts.js';
import type { Session } from '../../protocol/types.js';
import { VERIFY, type VerifyOptions, verifyOf } from '../automation.js';
import type { Command, Context } from '../command.js';
import { LAUNCH, type LaunchOptions, launchFlags, repeated, TIMEOUT } from '../options.js';
import { readImages, readPrompt } from '../prompt.js';
import { countdown, follow, send } from '../sending.js';
import { printable } from '../style.js';
import { receiptOutcome } from '../views.js';

type Options = LaunchOptions & VerifyOptions & { key?: string; rm?: boolean; id?: string; image?: string[]; timeout?: number };

/** Its `notice` is kept only if it is news: if this call launched the tool. */
async function launch(
  { client, terminal }: Context,
  target: Target,
  options: Options,
  timeoutMs: number | undefined,
): Promise<Session> {
  terminal.progress('starting…');
  const before = await client.call('sessions.get', target).catch(() => undefined);
  try {
    const session = await client.call('sessions.create', { ...target, ...launchFlags(options) }, { timeoutMs });
    return before?.pid === session.pid ? { ...session, notice: null } : session;
  } catch (cause) {
    const { code } = asSignalboxError(cause);
    if (code !== 'timeout' && code !== 'link-lost') throw cause;
    const { key, host } = resolveTarget(target);
    const message = `${code === 'timeout' ? 'The time ran out' : 'The link broke'} while ${addressOf(key, host)} was starting.`;
    throw new SignalboxError(code, `${message} The prompt was not sent.`, 'Run it again with that address as --key.');
  }
}

export const run: Command<[string], Options> = {
  usage: 'run <prompt>',
  summary: 'Start a session if need be, send a prompt, and print the reply',
  options: [
    ['--key <key>', 'the session (default: a new one)'],
    ['--rm', 'delete the session once the turn has ended'],
    ['--id <id>', 'repeat the command with the same id, and the prompt still arrives once'],
    ['--image <file>', 'attach an image; repeatable', repeated],
    ...VERIFY,
    TIMEOUT,
    ...LAUNCH,
  ],
  examples: [
    'run --key fix "fix the failing test"',
    'run --rm --model sonnet - < review.md',
    'run "fix the build" --verify "npm test" --retries 2',
  ],
  async run(context, [prompt], options) {
    const { client, terminal } = context;
    const { createHash, randomUUID } = await import('node:crypto');
    const { id = randomUUID() } = options;
    const verify = verifyOf(options);
    const [text, images] = [await readPrompt(prompt), readImages(options.image)];
    const left = countdown(options.timeout);
    // Made from the id, so that a repeat finds the same session.
    const target = context.target(options.key ?? `run-${createHash('sha256').update(id).digest('hex').slice(0, 10)}`);

    await refuseOwnSession(client, context.env, target);
    // A repeat needs no session: `--rm` may have deleted it.
    const earlier =
      options.id === undefined ? undefined : await client.call('chat.receipt', { id, host: target.host }).catch(() => undefined);
    const session = earlier && earlier.state !== 'not-sent' ? undefined : await launch(context, target, options, left());
    const sent = await send(context, { ...(session ? { key: session.address } : target), id, text, images, verify }, left());
    const receipt = await follow(context, sent, left, true);

    if (options.rm && isOver(receipt) && receipt.state !== 'indeterminate') {
      // The reply matters more than the clean-up.
      await client.call('sessions.delete', { key: receipt.address, ifId: receipt.sessionId }).catch((error) => {
        if (error.code !== 'session-not-found') terminal.say(printable(error.message));
      });
    }
    return receiptOutcome({ ...receipt, notice: receipt.notice ?? session?.notice ?? null }, true);
  },
};
