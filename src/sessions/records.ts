// What is stored of a session. The same record is stamped on its pane, so that it can be adopted without the database.
import type { Store } from '../store/store.js';
import type { Opening } from '../tools/tool.js';
import type { Lineage } from './lineage.js';

export const SESSIONS_SCHEMA = `
  CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    agent_id TEXT NOT NULL,
    name TEXT NOT NULL,
    record TEXT NOT NULL,
    UNIQUE (agent_id, name)
  ) STRICT;`;

export interface SessionSettings {
  tool: string;
  model: string | null;
  role: string | null;
  cwd: string;
  /** The worktree that holds `cwd`, and that folder's path in it. */
  worktree?: { id: string; folder: string } | undefined;
  /** The agent's arguments, and those of the launch's own flags. */
  agentArgs: string[];
  args: string[];
  trust: boolean;
  /** The tool's config folder, as the session's own environment resolves it. */
  configDir: string | null;
}

export function settingsOf({
  tool,
  model,
  role,
  cwd,
  worktree,
  agentArgs,
  args,
  trust,
  configDir,
}: SessionSettings): SessionSettings {
  return { tool, model, role, cwd, worktree, agentArgs, args, trust, configDir };
}

export interface LaunchRecord {
  id: string;
  at: number;
  executable: string;
  cwd?: string;
  opening: Opening;
  notice: string | null;
  /** Whether it has been able to take a prompt. */
  ready: boolean;
  /** How many of this launch's reports of a conversation the lineage holds. */
  reports: number;
}

export interface Ending {
  state: 'exited' | 'stopped';
  at: number;
  exitCode: number | null;
  lastLines: string[] | null;
}

export interface SessionRecord extends SessionSettings {
  id: string;
  agentId: string;
  name: string;
  label: string | null;
  createdAt: number;
  /** The model that wrote the latest reply. A person can switch it in the pane. */
  modelInUse: string | null;
  lineage: Lineage;
  launch: LaunchRecord | null;
  ended: Ending | null;
}

export class Records {
  constructor(private readonly store: Store) {}

  all(): SessionRecord[] {
    return this.store.all<{ record: string }>('SELECT record FROM sessions ORDER BY rowid').map((row) => JSON.parse(row.record));
  }

  save(record: SessionRecord): void {
    this.store.run(
      `INSERT INTO sessions VALUES (?, ?, ?, ?)
       ON CONFLICT (id) DO UPDATE SET agent_id = excluded.agent_id, name = excluded.name, record = excluded.record`,
      ...[record.id, record.agentId, record.name, JSON.stringify(record)],
    );
  }

  delete(id: string): void {
    this.store.run('DELETE FROM sessions WHERE id = ?', id);
  }
}
