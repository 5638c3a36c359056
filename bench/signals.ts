// How long after the tool signals a dialog or the end of a turn a subscriber has it, beside a bare paste into the same tool.
import { EventEmitter, on } from 'node:events';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Event } from '../src/protocol/methods/events.js';
import { readRegistration } from '../src/tools/claude/registry.js';
import type { Place } from '../src/tools/tool.js';
import { quantile } from './quantile.js';
import { openRig, printTable, TOOL } from './rig.js';
import { barePaste, QUIET_MS, ROUNDS, spread, timeToModel, WARM_UP_ROUNDS } from './send.js';

const DEADLINE_MS = 30_000;

export async function benchSignals(): Promise<void> {
  const { client, sandbox, close } = await openRig([TOOL]);
  try {
    const key = 's0';
    const session = await client.call('sessions.get', { key });
    const paste = barePaste(sandbox, session);
    const feed = new EventEmitter();
    await client.subscribe({ onEvent: (event) => feed.emit('event', event, Date.now()) });

    /** When the next such event reaches us. */
    async function heard(matches: (event: Event) => unknown): Promise<number> {
      for await (const [event, at] of on(feed, 'event', { signal: AbortSignal.timeout(DEADLINE_MS) }))
        if (matches(event)) return at;
      throw new Error('The events ended');
    }

    /** The tool stamps each change of its status, by the same clock as ours. */
    function signalled(expected: string): number {
      const place = { configDir: sandbox.env.CLAUDE_CONFIG_DIR ?? join(sandbox.home, '.claude') } as Place;
      const { status, statusUpdatedAt } = readRegistration(place, `${session.pid}.json`) ?? {};
      if (status !== expected || !statusUpdatedAt) throw new Error(`The tool says ${status}, not ${expected}`);
      return statusUpdatedAt;
    }

    async function round(index: number): Promise<number[]> {
      const bareMs = await timeToModel(sandbox, key, paste, `bare ${index}`);

      const opened = heard((event) => event.type === 'session' && event.session.dialog);
      await client.call('chat.send', { key, text: `RUN touch made-${index}` });
      const dialogMs = (await opened) - signalled('waiting');
      await delay(QUIET_MS);

      const { dialog } = await client.call('sessions.get', { key });
      const [idleAt, completedAt] = await Promise.all([
        heard((event) => event.type === 'session' && event.session.state === 'idle'),
        heard((event) => event.type === 'receipt' && event.receipt.turn?.state === 'completed'),
        client.call('dialogs.respond', { key, dialogId: dialog?.id ?? '', decision: 'allow' }),
      ]);
      const endedAt = signalled('idle');
      await delay(QUIET_MS);
      return [bareMs, dialogMs, idleAt - endedAt, completedAt - endedAt];
    }

    const rounds: number[][] = [];
    for (let index = 0; index < WARM_UP_ROUNDS + ROUNDS; index++) rounds.push(await round(index));
    const column = (index: number) => rounds.slice(WARM_UP_ROUNDS).map((times) => times[index] as number);
    const names = ['A bare paste reaches the model', 'A dialog', 'The end of a turn', 'The receipt with its reply'];
    printTable(
      `From ${TOOL}'s signal to a subscriber: the median of ${ROUNDS} turns, and the 90th percentile`,
      ['What', 'Time', 'Ratio'],
      names.map((name, index) => [
        name,
        spread(column(index)),
        (quantile(column(index), 0.5) / quantile(column(0), 0.5)).toFixed(2),
      ]),
    );
  } finally {
    await close();
  }
}
