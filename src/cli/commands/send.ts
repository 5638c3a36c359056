import { randomUUID } from 'node:crypto';
import { refuseOwnSession } from '../../client/own.js';
import { EXIT } from '../../protocol/errors.js';
import type { Command } from '../command.js';
import { duration, repeated, TIMEOUT } from '../options.js';
import { readImages, readPrompt } from '../prompt.js';
import { countdown, send as deliver, follow } from '../sending.js';
import { receiptOutcome } from '../views.js';

interface Options {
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
    TIMEOUT,
  ],
  examples: [
    'send fix "now add a test" --wait',
    'send fix - --id deploy-42 < notes.md',
    'send fix --command /compact',
    'send fix -- "--force is wrong here"',
  ],
  async run(
    context,
    [key, prompt],
    { id = randomUUID(), wait = false, now, steer, command, image, ifRole, model, expires, timeout },
  ) {
    const target = context.target(key);
    const request = {
      id,
      text: await readPrompt(prompt),
      images: readImages(image),
      now,
      steer,
      command,
      ifRole,
      model,
      expiresMs: expires,
    };
    const left = countdown(timeout);
    if (wait) await refuseOwnSession(context.client, context.env, target);
    const receipt = await deliver(context, { ...target, ...request }, left());
    if (wait) return receiptOutcome(await follow(context, receipt, left), true);
    const ranOut = left() === 1 && (receipt.state === 'queued' || receipt.state === 'delivering');
    return { ...receiptOutcome(receipt, false), ...(ranOut && { exit: EXIT.timedOut }) };
  },
};
