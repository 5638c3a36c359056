// Every change to one session's receipts goes through here: it is stored, with `lastSend`, and then announced.
import type { LastSend } from '../protocol/types.js';
import type { Prompt } from '../tools/tool.js';
import { type LastSendSlot, nextLastSend, type Standing } from './rules.js';
import type { Send, Sends } from './sends.js';

export class Ledger {
  private slot: LastSendSlot;
  private readonly standings = new Map<string, Standing>();

  constructor(
    readonly sends: Sends,
    sessionId: string,
    private readonly announce: (sends: Send[]) => void,
  ) {
    this.slot = { value: sends.lastSend(sessionId), grant: 0 };
  }

  get lastSend(): LastSend | null {
    return this.slot.value;
  }

  promptOf({ id, command, steer, images }: Send): Prompt {
    return { text: this.sends.text(id), command, steer, images };
  }

  add(send: Send, text: string, arrivedAfter: number): void {
    this.sends.add(send, text);
    this.standings.set(send.id, { arrivedAfter });
    this.announce([send]);
  }

  /** Says under which grant of the lock a send is being tried. */
  grant(id: string, grant: number): void {
    this.standings.set(id, { grant });
  }

  record(send: Send, change: Partial<Send>): Send {
    return this.recordAll([send], change)[0] ?? send;
  }

  recordAll(sends: Send[], change: Partial<Send>): Send[] {
    if (!sends.length) return [];
    const updatedAt = Date.now();
    const changed = sends.map((send) => ({ ...send, ...change, updatedAt }));
    const slot = changed.reduce((current, { id, state, reason }, index) => {
      // A send that was queued before the daemon started arrived before every grant.
      const standing = this.standings.get(id) ?? (sends[index]?.state === 'queued' ? { arrivedAfter: 0 } : undefined);
      return nextLastSend(current, { id, at: new Date(updatedAt).toISOString(), state, reason }, standing);
    }, this.slot);
    this.sends.save(changed, (slot.value !== this.slot.value && slot.value) || undefined);
    this.slot = slot;
    for (const { id, state } of changed) if (state !== 'queued' && state !== 'delivering') this.standings.delete(id);
    this.announce(changed);
    return changed;
  }
}
