import { keyOf, LOCAL_HOST } from '../protocol/keys.js';
import type { Session as SessionData } from '../protocol/types.js';
import { tmuxSessionOf } from '../terminal/pane.js';
import { moveNotice } from './folder.js';
import type { Session } from './session.js';
import { modelOf, roleHash } from './settings.js';

/** A session as clients see it, less what its outbox and automation know. */
export function describeSession(
  session: Session,
  tmuxSocket: string,
): Omit<SessionData, 'queued' | 'lastSend' | 'auto' | 'nextFiring' | 'verifying'> {
  const { id, address, record, view, pane, driver, worktree } = session;
  const ended = view.state === 'exited' ? record.ended : null;
  return {
    id,
    address,
    key: keyOf(record),
    agentId: record.agentId,
    host: LOCAL_HOST,
    label: record.label,
    tool: record.tool,
    model: modelOf(record),
    roleHash: roleHash(record.role),
    cwd: record.cwd,
    worktree: worktree
      ? { id: worktree.id, path: worktree.path, branch: worktree.branch, base: worktree.base, state: worktree.state }
      : null,
    state: view.state,
    stateSince: new Date(view.since).toISOString(),
    exitCode: ended?.exitCode ?? null,
    lastLines: ended?.lastLines ?? null,
    conversationId: session.conversationId ?? null,
    resumed: record.launch?.opening.kind === 'resume',
    notice: moveNotice(session) ?? record.launch?.notice ?? null,
    pid: (driver && pane?.identity.pid) ?? null,
    terminal: pane ? { socket: tmuxSocket, pane: pane.identity.id, session: tmuxSessionOf(id) } : null,
    dialog: session.dialog,
    createdAt: new Date(record.createdAt).toISOString(),
  };
}
