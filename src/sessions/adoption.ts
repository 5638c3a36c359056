// Brings the stored records and tmux's panes together, at the daemon's start.
import type { Pane } from '../terminal/pane.js';
import type { Tmux } from '../terminal/tmux.js';
import { parseObject } from '../tools/files.js';
import { TOOLS } from '../tools/index.js';
import type { Records, SessionRecord } from './records.js';

/** Every session with the pane of its latest launch. A pane that is newer than its record, or has none, brings its own. */
export async function reconcile(records: Records, tmux: Tmux): Promise<{ record: SessionRecord; pane: Pane | undefined }[]> {
  const known = new Map(records.all().map((record) => [record.id, record]));
  const panes = await tmux.panes();
  for (const { pane, record: readStamp } of panes) {
    const { sessionId, launchId } = pane.identity;
    const stored = known.get(sessionId);
    if (stored?.launch?.id === launchId) continue;
    const stamped = parseObject<SessionRecord>(await readStamp());
    if (stamped?.id !== sessionId || stamped.launch?.id !== launchId || !TOOLS.some(({ name }) => name === stamped.tool))
      continue;
    if (stored?.launch && stored.launch.at > stamped.launch.at) {
      await pane.remove();
      continue;
    }
    const taken = [...known.values()].some(
      ({ id, agentId, name }) => id !== sessionId && agentId === stamped.agentId && name === stamped.name,
    );
    const record = { ...stamped, name: taken ? `${stamped.name}-${sessionId.slice(0, 8)}` : stamped.name };
    records.save(record);
    known.set(sessionId, record);
  }
  return [...known.values()].map((record) => ({
    record,
    pane: panes.find(({ pane }) => pane.identity.sessionId === record.id && pane.identity.launchId === record.launch?.id)?.pane,
  }));
}
