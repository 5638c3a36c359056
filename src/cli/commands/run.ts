import { createHash, randomUUID } from 'node:crypto';
import type { Command } from '../command.js';
import { LAUNCH, type LaunchOptions, launchFlags, repeated, TIMEOUT } from '../options.js';
import { readImages, readPrompt } from '../prompt.js';
import { countdown, follow, send } from '../sending.js';
import { printable } from '../style.js';
import { receiptOutcome } from '../views.js';

type Options = LaunchOptions & { key?: string; rm?: boolean; id?: string; image?: string[]; timeout?: number };

export const run: Command<[string], Options> = {
  usage: 'run <prompt>',
  summary: 'Start a session if need be, send a prompt, and print the reply',
  options: [
    ['--key <key>', 'the session (default: a new one)'],
    ['--rm', 'delete the session once the turn has ended'],
    ['--id <id>', 'repeat the command with the same id, and the prompt still arrives once'],
    ['--image <file>', 'attach an image; repeatable', repeated],
    TIMEOUT,
    ...LAUNCH,
  ],
  examples: ['run --key fix "fix the failing test"', 'run --rm --model sonnet - < review.md'],
  async run(context, [prompt], options) {
    const { client, terminal } = context;
    const { id = randomUUID() } = options;
    const [text, images] = [await readPrompt(prompt), readImages(options.image)];
    const left = countdown(options.timeout);
    // Made from the id, so that a repeat finds the same session.
    const target = context.target(options.key ?? `run-${createHash('sha256').update(id).digest('hex').slice(0, 10)}`);

    terminal.progress('starting…');
    const askedAt = Date.now();
    const session = await client.call('sessions.create', { ...target, ...launchFlags(options) }, { timeoutMs: left() });
    if (session.notice && Date.parse(session.stateSince) >= askedAt) terminal.say(printable(session.notice));
    const receipt = await follow(context, await send(context, { key: session.address, id, text, images }, left()), left, true);

    const isOver = receipt.state === 'not-sent' || (receipt.state === 'sent' && receipt.turn?.state !== 'running');
    if (options.rm && isOver) {
      // The reply matters more than the clean-up.
      await client
        .call('sessions.delete', { key: receipt.address, ifId: session.id })
        .catch((error) => terminal.say(printable(error.message)));
    }
    return receiptOutcome(receipt, true);
  },
};
