import { SignalboxError } from '../../protocol/errors.js';
import type { Session } from '../../protocol/types.js';
import { ruleText } from '../automation.js';
import { type Command, outcome } from '../command.js';
import { duration, repeated } from '../options.js';

interface Options {
  for?: number;
  allow?: string[];
  deny?: string[];
  stopOn?: string[];
  off?: boolean;
}

const shown = (session: Session) =>
  outcome(session, {
    text: ({ address, auto }, style) => `Auto-approval in ${address} is ${auto ? ruleText(auto, style) : 'off'}`,
  });

export const auto: Command<[string], Options> = {
  usage: 'auto <key>',
  summary: 'Answer permission dialogs by rule, for a time; with no flag, show the rule',
  options: [
    ['--for <time>', 'how long the rule lasts', duration],
    ['--allow <pattern...>', 'allow a plain command, edit:PATH, read:PATH or tool:NAME; * is a wildcard', repeated],
    ['--deny <pattern...>', 'deny these, also if they are allowed', repeated],
    ['--stop-on <pattern...>', 'turn the rule off when a request holds this, and leave that one to you', repeated],
    ['--off', 'turn it off now'],
  ],
  examples: [`auto fix --for 1h --allow 'npm test*' 'edit:src/*' --deny 'rm *' --stop-on 'git push*'`, 'auto fix --off'],
  async run({ client, target }, [key], { for: forMs, allow, deny, stopOn, off }) {
    if (!(forMs || allow || deny || stopOn))
      return shown(await client.call(off ? 'approvals.clear' : 'sessions.get', target(key)));
    if (forMs && allow && !off) return shown(await client.call('approvals.set', { ...target(key), forMs, allow, deny, stopOn }));
    const why = off ? '--off goes with no other flag.' : `A rule needs ${forMs ? '--allow' : '--for, since it always expires'}.`;
    throw new SignalboxError('usage', why, `For example: signalbox auto KEY --for 1h --allow 'npm test*'`);
  },
};
