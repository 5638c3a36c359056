// Holds the server's event stream open, and opens it again when it breaks.
import { setTimeout as delay } from 'node:timers/promises';
import { lineSplitter } from '../../protocol/lines.js';
import { parseObject } from '../files.js';
import { type Activity, type ServerEvent, withEvent } from './activity.js';
import type { Api } from './api.js';
import type { Ask } from './asks.js';

/** Nothing announces that the port has opened. The pause grows, so that a server that never comes costs little. */
const RETRY = { firstMs: 100, growth: 1.1, mostMs: 10_000 };
/** A request that arrives just as the port opens is never answered. */
const GREETING_DEADLINE_MS = 2000;

/** `activity` is undefined while the server cannot be heard. */
type Listener = (activity: Activity | undefined, event?: ServerEvent) => void;

async function snapshot(api: Api): Promise<Activity> {
  const [statuses, permissions, questions] = await Promise.all([
    api.call<Record<string, { type?: string }>>('/session/status'),
    api.call<Ask[]>('/permission'),
    api.call<Ask[]>('/question'),
  ]);
  const busy = Object.keys(statuses).filter((id) => statuses[id]?.type !== 'idle');
  return { busy, asks: [...permissions, ...questions] };
}

async function* eventsOf(stream: AsyncIterable<Buffer>): AsyncGenerator<ServerEvent> {
  const lines: string[] = [];
  const split = lineSplitter((line) => lines.push(line.toString()));
  for await (const chunk of stream) {
    split(chunk);
    yield* lines.splice(0).flatMap((line) => parseObject<{ payload?: ServerEvent }>(line.replace(/^data:/, ''))?.payload ?? []);
  }
}

async function listen(api: Api, listener: Listener): Promise<void> {
  await api.call('/global/health', undefined, GREETING_DEADLINE_MS);
  let activity: Activity | undefined;
  for await (const event of eventsOf(await api.open('/global/event'))) {
    // The first event shows that we are subscribed, so nothing falls between the snapshot and the stream.
    activity = activity && event.type !== 'server.instance.disposed' ? withEvent(activity, event) : await snapshot(api);
    listener(activity, event);
  }
}

export async function followServer(api: Api, disposed: AbortSignal, listener: Listener): Promise<void> {
  for (let pauseMs = RETRY.firstMs; !disposed.aborted; pauseMs = Math.min(pauseMs * RETRY.growth, RETRY.mostMs)) {
    await listen(api, (activity, event) => {
      pauseMs = RETRY.firstMs;
      if (!disposed.aborted) listener(activity, event);
    }).catch(() => undefined);
    if (!disposed.aborted) listener(undefined);
    await delay(pauseMs, undefined, { signal: disposed }).catch(() => undefined);
  }
}
