import fc from 'fast-check';
import { expect, test } from 'vitest';
import { judge, sendInQuestion } from './judge.js';

const seen = (state, rest = {}) => ({ state, dialog: null, queued: 0, lastSend: null, ...rest });
const sent = (id, turn, check?) => ({
  lastSend: { id, state: 'sent' },
  receipt: { turn: { state: turn }, verification: { state: check } },
});

function told(sessions) {
  let known: ReturnType<typeof judge>['mark'] | undefined;
  return sessions.flatMap((session) => {
    const { mark, tell } = judge(
      known,
      session,
      sendInQuestion(known, session) ? { state: 'sent', ...session.receipt } : undefined,
    );
    known = mark;
    return tell ?? [];
  });
}

const histories = fc.array(
  fc.record({
    state: fc.constantFrom('starting', 'idle', 'working', 'waiting', 'exited', 'stopped'),
    dialog: fc.record({ id: fc.constantFrom('x', 'y') }),
    queued: fc.nat(1),
    lastSend: fc.option(fc.record({ id: fc.constantFrom('1', '2'), state: fc.constantFrom('sent', 'delivering', 'not-sent') })),
    receipt: fc.record({ turn: fc.record({ state: fc.constantFrom('running', 'completed', 'failed', 'interrupted') }) }),
  }),
);

test('hearing a state again, with or without a gap between, tells nothing more', () => {
  fc.assert(
    fc.property(histories, fc.constantFrom('unreachable', 'unknown'), (history, gap) => {
      expect(told(history.flatMap((session) => [session, session, { ...session, state: gap }, session]))).toEqual(told(history));
    }),
  );
});

test.each([
  ['a launch is no turn', [seen('starting'), seen('idle')], []],
  ['the past of a session first seen is no news', [seen('idle', sent('1', 'completed'))], []],
  ['nor is an old death', [seen('exited')], []],
  ['a dialog is, however old', [seen('waiting', { dialog: { id: 'x' } })], ['waiting']],
  ["a person's own turn finishes", [seen('idle'), seen('working'), seen('idle')], ['finished']],
  ['so does a turn that was never seen', [seen('idle'), seen('idle', sent('1', 'failed'))], ['finished']],
  ['idle before the turn begins is not its end', [seen('idle'), seen('idle', sent('1', 'running'))], []],
  ['nor is idle while it is verified', [seen('working'), seen('idle', sent('1', 'completed', 'running'))], []],
  ['an interrupt is not told', [seen('working'), seen('idle', sent('1', 'interrupted'))], []],
  ['a queue ends once', [seen('working'), seen('idle', { queued: 1 }), seen('working'), seen('idle')], ['finished']],
  ['a turn that dies does not also finish', [seen('working'), seen('exited'), seen('starting'), seen('idle')], ['died']],
  ['a stop is no death', [seen('working'), seen('stopped')], []],
])('%s', (_rule, history, expected) => expect(told(history)).toEqual(expected));
