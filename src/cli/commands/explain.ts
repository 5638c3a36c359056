import { type Command, outcome } from '../command.js';
import { indent, table } from '../style.js';
import { REASONS, sessionLine } from '../views.js';

export const explain: Command<[string]> = {
  usage: 'explain <key>',
  summary: "Show the evidence behind a session's state",
  examples: ['explain fix'],
  run: async ({ client, target }, [key]) =>
    outcome(await client.call('sessions.explain', target(key)), {
      text({ session, evidence, obstacle }, style) {
        const ended = { exited: 'A send would relaunch it.', stopped: 'A send would be refused.' }[session.state as string];
        return [
          `${sessionLine(session, style)}, because:`,
          indent(table(evidence.map(({ source, says }) => [style.dim(source), says]))),
          ended ?? (obstacle ? `A send would wait (${obstacle}): ${REASONS[obstacle]}.` : 'A send would go in now.'),
        ].join('\n');
      },
    }),
};
