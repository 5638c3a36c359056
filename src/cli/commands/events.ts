import { type Command, outcome } from '../command.js';
import { follow } from '../following.js';
import { toJson } from '../style.js';

/** No string in JSON holds a line end. */
const print = (value: object) => process.stdout.write(`${toJson(value).replace(/\n */g, '')}\n`);

export const events: Command = {
  usage: 'events',
  summary: 'Print a snapshot, then every change on every host, as JSON lines',
  examples: ['events', `events --host build | jq -r 'select(.type == "receipt") | .receipt.state'`],
  async run(context) {
    await follow(context, {
      onSnapshot: (snapshot) => print({ type: 'snapshot', ...snapshot }),
      onEvent: print,
      onLost: () => context.terminal.say('The daemon has gone. Waiting for it to return.'),
    });
    return outcome(null);
  },
};
