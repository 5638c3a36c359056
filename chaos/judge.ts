// Holds a round to the promises. What arrived is the scripted model's word; a receipt is only a claim to check against it.
import type { Receipt } from '../src/protocol/types.js';
import type { Arrival } from '../src/tools/stub/server.js';
import { OURS } from './plan.js';

export interface Sent {
  id: string;
  text: string;
  session: number;
  /** Sends of one lane were each acknowledged before the next was made. */
  lane: string;
  /** At the end of the round. */
  receipt: Pick<Receipt, 'state' | 'reason' | 'detail' | 'turn'> | undefined;
}

export interface Record {
  mild: boolean;
  /** In the order in which they were acknowledged. Each session's first has begun its conversation. */
  sends: Sent[];
  arrivals: Arrival[];
  /** The ids that stand in the tool's own files. */
  recorded: Set<string>;
  /** What was seen on the way: an answered dialog, a send that never settled. */
  incidents: string[];
}

const byTextOf = (sends: Sent[]) => new Map(sends.map((send, place) => [send.text, { ...send, place }]));

function ofArrivals({ sends, arrivals }: Record): string[] {
  const byText = byTextOf(sends);
  const [seen, lastOfLane] = [new Set<string>(), new Map<string, number>()];
  return arrivals.flatMap(({ prompt, history }) => {
    const send = byText.get(prompt.trim());
    if (!send) return `merged, altered or a draft: ${JSON.stringify(prompt.slice(0, 200))}`;
    if (seen.has(send.id)) return `twice: ${send.id}`;
    seen.add(send.id);
    if (send.place < (lastOfLane.get(send.lane) ?? 0)) return `out of order: ${send.id}`;
    lastOfLane.set(send.lane, send.place);
    const conversation = [...history, prompt].map((text) => byText.get(text.trim()));
    const own = conversation[0]?.id === sends.find(({ session }) => session === send.session)?.id;
    return own && conversation.every((part) => (part ?? send).session === send.session) ? [] : `wrong conversation: ${send.id}`;
  });
}

/** What a tool recorded just before it was killed reaches the model only as the history of a later prompt. */
function ofHistories({ sends, arrivals }: Record): string[] {
  const byText = byTextOf(sends);
  const faults = arrivals.flatMap(({ prompt, history }) => {
    const lastOfLane = new Map<string, number>();
    return [...history, prompt].flatMap((text) => {
      const send = byText.get(text.trim());
      // A tool adds lines of its own, such as a note of an interrupt.
      if (!send) return OURS.test(text) ? `merged, altered or a draft, in a history: ${JSON.stringify(text.slice(0, 200))}` : [];
      const last = lastOfLane.get(send.lane) ?? -1;
      lastOfLane.set(send.lane, send.place);
      if (send.receipt?.state === 'not-sent') return `not-sent, and in a history: ${send.id}`;
      return send.place > last ? [] : `twice or out of order, in a history: ${send.id}`;
    });
  });
  return [...new Set(faults)];
}

function ofReceipts({ mild, sends, arrivals, recorded }: Record): string[] {
  const arrived = new Set(arrivals.map(({ prompt }) => prompt.trim()));
  return sends.flatMap(({ id, text, receipt }) => {
    if (!receipt) return `receipt lost: ${id}`;
    const { state, turn } = receipt;
    if (state === 'not-sent' && arrived.has(text)) return `not-sent, and arrived: ${id}`;
    if (state === 'sent' && !recorded.has(id)) return `sent, and not recorded by the tool: ${id}`;
    if (state === 'sent' && !arrived.has(text) && ['completed', 'running', undefined].includes(turn?.state))
      return `sent, never seen by the model, and its turn does not say so: ${id}`;
    if (state === 'queued' || state === 'delivering') return `still ${state}: ${id}`;
    return mild && !(state === 'sent' && arrived.has(text)) ? `${state} though only the daemon or a link failed: ${id}` : [];
  });
}

/** Every broken promise. */
export const judge = (record: Record): string[] => [
  ...record.incidents,
  ...ofArrivals(record),
  ...ofHistories(record),
  ...ofReceipts(record),
];
