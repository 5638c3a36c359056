import { asSignalboxError } from '../../protocol/errors.js';
import type { Command } from '../command.js';
import { TIMEOUT } from '../options.js';
import { receiptOutcome, sessionOutcome } from '../views.js';

export const wait: Command<[string], { send?: string; timeout?: number }> = {
  usage: 'wait <key>',
  summary: 'Wait until a session is idle with nothing queued, or for the turn of one send',
  options: [['--send <id>', 'wait for this send, and print its reply'], TIMEOUT],
  examples: ['wait fix --timeout 600', 'wait fix --send deploy-42'],
  async run({ client, target, terminal }, [key], { send: sendId, timeout: timeoutMs }) {
    terminal.progress('waiting…');
    try {
      const { session, receipt } = await client.call('chat.wait', { ...target(key), sendId, timeoutMs });
      return receipt ? receiptOutcome(receipt, true) : sessionOutcome(session);
    } catch (error) {
      if (sendId === undefined || asSignalboxError(error).code !== 'timeout') throw error;
      return receiptOutcome(await client.call('chat.receipt', { id: sendId, host: target(key).host }), true);
    }
  },
};
