// The real outbox and SQLite, against a model of tmux and a tool whose every step the property orders at random.
import { setImmediate as settle } from 'node:timers/promises';
import { DatabaseSync } from '@photostructure/sqlite';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InputLock } from '../sessions/lock.js';
import { Waiters } from '../sessions/waiters.js';
import { Store } from '../store/store.js';
import { Delivery } from './delivery.js';
import { SENDS_SCHEMA, Sends } from './sends.js';

function createWorld() {
  const db = new DatabaseSync(':memory:');
  db.exec(SENDS_SCHEMA);
  const world = {
    sends: new Sends(new Store(db)),
    buffers: new Map(),
    transcript: [],
    state: 'idle',
    steps: [],
    arrived: [],
    faults: [],
  };
  const record = (entry) => world.transcript.push({ at: Date.now(), ...entry });
  world.paste = (name) => {
    const text = world.buffers.get(name);
    if (!world.buffers.delete(name)) return false;
    if (world.state !== 'idle') world.faults.push(`typed while ${world.state}`);
    world.arrived.push(text);
    world.state = 'working';
    world.steps.push(() => record({ kind: 'prompt', text }));
    return true;
  };
  world.endTurn = () => {
    if (world.state !== 'working' || world.transcript.at(-1)?.kind !== 'prompt') return;
    world.state = 'idle';
    record({ kind: 'reply', text: `re ${world.arrived.at(-1)}` });
    world.steps.push(() => record({ kind: 'end', outcome: 'completed' }));
  };
  return world;
}

/** What a dead daemon had already sent to tmux may still run, but it hears no answer. */
function startDaemon(world) {
  const daemon = { alive: true };
  const step = (effect) =>
    new Promise((resolve) => world.steps.push(() => ((result) => daemon.alive && resolve(result))(effect())));
  const transcript = {
    end: () => world.transcript.length,
    read: (from) => ({ entries: world.transcript.slice(from), next: world.transcript.length }),
  };
  const viewOf = (state) => ({ state, since: Date.now(), composer: state === 'waiting' ? undefined : { draft: '' } });
  const session = {
    ...{ id: 's', address: 'a', conversationId: 'c', ready: true, record: { launch: { id: 'l' } }, view: viewOf(world.state) },
    ...{ lock: new InputLock(), waiters: new Waiters(), isLive: () => true, transcript: () => transcript },
    tool: { lacks: {}, startDeadlineMs: 1e6, conversations: { normalise: (text) => text } },
    get screenText() {
      return `${world.arrived.length}`;
    },
    driver: { prepare: ({ text }) => ({ kind: 'paste', keys: text }), shows: () => false },
    pane: { paste: (name) => step(() => world.paste(name)) },
    async look() {
      session.view = await step(() => viewOf(world.state));
      session.waiters.wake();
    },
    poke: () => void session.look().then(() => daemon.delivery.onSignal(session)),
  };
  const tmux = {
    load: (name, data) => step(() => world.buffers.set(name, data)),
    drop: (name) => step(() => world.buffers.delete(name)),
    rename: (name, to) => step(() => world.buffers.has(name) && world.buffers.set(to, world.buffers.get(name)).delete(name)),
    buffers: () => step(() => [...world.buffers.keys()]),
  };
  const sessions = { all: () => [session], find: () => session, has: () => true, withId: () => session };
  const onError = (error) => world.faults.push(error.stack);
  daemon.delivery = new Delivery(sessions, { sends: world.sends, tmux, onChange: () => undefined, onError });
  daemon.opened = daemon.delivery.open();
  return Object.assign(daemon, { session, callers: new AbortController() });
}

const id = fc.constantFrom('a', 'b', 'c', 'd', 'e');
const action = fc.oneof(
  { weight: 14, arbitrary: fc.record({ do: fc.constant('step'), pick: fc.nat(5) }) },
  { weight: 4, arbitrary: fc.record({ do: fc.constant('send'), id, now: fc.boolean() }) },
  { weight: 2, arbitrary: fc.record({ do: fc.constantFrom('end turn', 'end turn', 'dialog') }) },
  { weight: 2, arbitrary: fc.record({ do: fc.constantFrom('cancel', 'crash', 'crash'), id }) },
);

async function play(actions) {
  const world = createWorld();
  let daemon = startDaemon(world);
  const [accepted, cancelled] = [[], new Set()];
  const runStep = (pick) => {
    const before = `${world.state} ${world.transcript.length}`;
    world.steps.splice(pick % world.steps.length, 1)[0]?.();
    if (before !== `${world.state} ${world.transcript.length}`) daemon.session.poke();
  };
  const stop = () => {
    daemon.alive = false;
    daemon.delivery.close();
  };

  for (const next of actions) {
    const { delivery, session, opened, callers } = daemon;
    if (next.do === 'step') runStep(next.pick);
    else if (next.do === 'send') {
      void opened.then(async () => {
        const earlier = world.sends.get(next.id);
        if (!earlier || (earlier.state === 'not-sent' && !cancelled.has(next.id))) accepted.push(next.id);
        const receipt = await delivery.send({}, { id: next.id, text: next.id, now: next.now }, callers.signal);
        if (receipt.id !== next.id) world.faults.push("a caller got another's receipt");
      });
    } else if (next.do === 'cancel') {
      void opened.then(() => world.sends.get(next.id)?.state === 'queued' && cancelled.add(delivery.cancel(next.id).id));
    } else if (next.do === 'crash') {
      stop();
      daemon = startDaemon(world);
    } else {
      if (next.do === 'end turn') world.endTurn();
      else world.state = { working: 'waiting', waiting: 'working', idle: 'idle' }[world.state];
      session.poke();
    }
    await settle();
  }
  for (let round = 0; world.steps.length || world.state !== 'idle'; round++) {
    expect(round).toBeLessThan(2000);
    if (world.steps.length) runStep(0);
    else {
      world.state = 'working';
      world.endTurn();
      daemon.session.poke();
    }
    await settle();
  }
  stop();
  return { world, accepted, cancelled };
}

test('over any interleaving of sends, retries, dialogs and crashes, each prompt arrives once and in order, as its receipt says', async () => {
  let arrivals = 0;
  const property = fc.asyncProperty(fc.array(action, { minLength: 20, maxLength: 150, size: 'max' }), async (actions) => {
    const { world, accepted, cancelled } = await play(actions);
    expect(world.faults).toEqual([]);
    const sends = accepted.filter((name, n) => n === accepted.lastIndexOf(name)).map((name) => world.sends.get(name));
    expect(world.arrived).toEqual(sends.filter(({ state }) => state === 'sent').map((send) => send.id));
    for (const send of sends) {
      if (send.state === 'sent') expect(send).toMatchObject({ reply: `re ${send.id}`, turn: { state: 'completed' } });
      else expect(send.state === 'not-sent' && (send.now || cancelled.has(send.id)), JSON.stringify(send)).toBe(true);
      if (cancelled.has(send.id)) expect(send.reason).toBe('cancelled');
    }
    const last = world.sends.lastSend('s');
    if (sends.length) expect(world.sends.get(last.id)).toMatchObject({ state: last.state, reason: last.reason });
    arrivals += world.arrived.length;
  });
  await fc.assert(property, { numRuns: 600 });
  expect(arrivals).toBeGreaterThan(600);
});
