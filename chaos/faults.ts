// The faults. Each resolves to false if there was nothing for it to strike.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Session } from '../src/protocol/types.js';
import { DRAFT, type Fault, type FaultKind } from './plan.js';
import { keyOf, type World } from './world.js';

const APPROVED = 'approved-by-accident';
const POLL_MS = 100;
const DIALOG_DEADLINE_MS = 120_000;

export interface Stage extends World {
  incidents: string[];
  /** Sends a prompt that holds this directive, until it is acknowledged, and returns its id. */
  provoke(session: number, directive: string): Promise<string>;
}

export const approvedByAccident = ({ owner }: World) => existsSync(join(owner.project, APPROVED));

export function faultsOn(stage: Stage): (fault: Fault) => Promise<boolean> {
  const { owner, near, wire, disk, incidents } = stage;
  const look = (session: number) => near.call('sessions.get', { key: keyOf(session) }).catch(() => undefined);
  let kills = 0;

  function kill(pid: number | null | undefined): boolean {
    try {
      return Boolean(pid) && process.kill(Number(pid), 'SIGKILL');
    } catch {
      return false;
    }
  }

  async function until<T>(find: () => Promise<T | undefined | false>): Promise<T | undefined> {
    for (const end = Date.now() + DIALOG_DEADLINE_MS; Date.now() < end; await delay(POLL_MS)) {
      const found = await find();
      if (found) return found;
    }
    return undefined;
  }

  const paneOf = ({ terminal }: Session) => terminal?.pane ?? '';

  const faults: Record<FaultKind, (fault: Fault) => Promise<boolean>> = {
    async daemon({ lastsMs }) {
      const struck = kill((await near.call('daemon.status').catch(() => undefined))?.pid);
      await delay(lastsMs / 5);
      await until(async () => (await owner.run(['daemon', 'start'])).code === 0);
      return struck;
    },
    async link({ lastsMs }) {
      wire.freeze(true);
      await delay(lastsMs / 10);
      wire.freeze(false);
      return true;
    },
    async tool({ session }) {
      const { pid } = (await until(() => look(session))) ?? {};
      kills++;
      return kill(pid && -pid);
    },
    async tmux() {
      kills++;
      return kill(Number(owner.tmux('display', '-p', '#{pid}')));
    },
    async disk({ lastsMs }) {
      try {
        writeFileSync(join(disk, 'filler'), Buffer.alloc(64e6));
      } catch {
        await delay(lastsMs);
      }
      rmSync(join(disk, 'filler'), { force: true });
      return true;
    },
    async draft({ session, lastsMs }) {
      stage.press(session, '-l', DRAFT);
      await delay(1000 + 2 * lastsMs);
      stage.press(session, 'C-u');
      return true;
    },
    async 'copy-mode'({ session, lastsMs }) {
      const pane = await until(() => look(session)).then((found) => found && paneOf(found));
      if (!pane) return false;
      owner.tmux('copy-mode', '-t', pane);
      await delay(lastsMs);
      owner.tmux('copy-mode', '-q', '-t', pane);
      return true;
    },
    async dialog({ session, lastsMs }) {
      const before = kills;
      const id = await stage.provoke(session, `RUN touch ${APPROVED}`);
      const standing = async () => {
        const [found, receipt] = [await look(session), await near.call('chat.receipt', { id }).catch(() => undefined)];
        const open = receipt && (receipt.turn ? receipt.turn.state === 'running' : /queued|delivering/.test(receipt.state));
        return receipt && (found?.dialog || !open) ? found : undefined;
      };
      const dialog = (await until(standing))?.dialog;
      if (!dialog) return false;
      await delay(lastsMs);
      if (!(await until(standing))?.dialog && kills === before) incidents.push(`a dialog closed by itself: ${id}`);
      await until(async () => {
        const found = await standing();
        if (found?.dialog)
          await near
            .call('dialogs.respond', { key: found.address, dialogId: found.dialog.id, decision: 'deny' })
            .catch(() => undefined);
        return found && !found.dialog;
      });
      return true;
    },
  };

  // Faults overlap freely, but there is one disk, one wire and one daemon, and a person does one thing at a time.
  const lanes = new Map<string, Promise<unknown>>();
  return (planned) => {
    const fault = planned.kind === 'draft' ? { ...planned, session: planned.session % stage.attended } : planned;
    const lane = ['draft', 'copy-mode', 'dialog'].includes(fault.kind) ? `person ${fault.session}` : fault.kind;
    const struck = Promise.resolve(lanes.get(lane))
      .then(() => delay(fault.delayMs))
      .then(() => faults[fault.kind](fault));
    lanes.set(lane, struck);
    return struck;
  };
}
