import { EXIT } from '../../protocol/errors.js';
import { type Command, outcome } from '../command.js';
import { table } from '../style.js';

export const notifyTest: Command = {
  usage: 'notify test',
  summary: 'Send a trial notice to every webhook, command and browser',
  examples: ['notify test'],
  async run({ client, scope }) {
    const trials = await client.call('notifications.test', { host: scope.host });
    return outcome(trials, {
      exit: trials.length && trials.every(({ error }) => !error) ? EXIT.ok : EXIT.failed,
      text: (rows, style) =>
        table(rows.map(({ sink, error }) => [sink, error ? style.red(`failed: ${error}`) : style.green('told')])),
      note: (rows) =>
        rows.length ? '' : 'There is nobody to tell. Add [notify.NAME] to config.toml: see docs/notifications.md.',
    });
  },
};
