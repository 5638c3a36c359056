// What travels on the wire, besides parameters. Fields are only ever added.
import type { ErrorData } from './errors.js';

export type SessionState = 'starting' | 'idle' | 'working' | 'waiting' | 'unknown' | 'exited' | 'stopped';

export interface DialogOption {
  id: string;
  label: string;
  description?: string;
  /** Set on the option that a plain `allow` or `deny` picks. */
  decision?: 'allow' | 'deny';
}

export interface Question {
  text: string;
  multiSelect: boolean;
  options: DialogOption[];
}

export interface Dialog {
  id: string;
  kind: 'permission' | 'question' | 'plan' | 'trust' | 'menu';
  text: string;
  options: DialogOption[];
  /** Whether an answer may be free text. */
  acceptsText: boolean;
  questions?: Question[];
  /** The whole of what the tool asks to do, where it told us. */
  request?: { tool: string; input: unknown };
}

export type ReceiptState = 'queued' | 'delivering' | 'sent' | 'not-sent' | 'indeterminate';
export type TurnState = 'running' | 'completed' | 'failed' | 'interrupted' | 'lost';

/** Why a send waits. With `now`, why it was not sent. */
export type Obstacle = 'starting' | 'busy' | 'prompt-waiting' | 'draft' | 'unknown-screen';
/** Why a send was taken off the queue for good: a retry under its id gives the same receipt. */
export type Withdrawal = 'cancelled' | 'expired' | 'stopped' | 'reset' | 'deleted' | 'interrupted';
export type Refusal =
  | Obstacle
  | 'session-stopped'
  | 'role-condition-failed'
  | 'steer-unsupported'
  | 'unsupported'
  | 'model-switch-failed'
  | 'never-arrived'
  | 'launch-failed'
  | 'crash-loop';
export type Doubt = 'no-evidence' | 'found-in-composer';
export type Reason = Withdrawal | Refusal | Doubt;

export interface Receipt {
  id: string;
  address: string;
  sessionId: string;
  state: ReceiptState;
  reason: Reason | null;
  /** More about the reason, for people. */
  detail: string | null;
  evidence: 'transcript' | 'typed' | null;
  /** The dialog that holds up this send or its turn. */
  dialog: Dialog | null;
  /** The last assistant message of its turn. */
  reply: string | null;
  /** Set if the session was relaunched for this send, and could not open the conversation that it was in. */
  notice: string | null;
  /** The conversation that its turn is in. */
  conversationId: string | null;
  turn: { state: TurnState; error: string | null } | null;
  createdAt: string;
  updatedAt: string;
}

export interface LastSend {
  id: string;
  at: string;
  state: ReceiptState;
  reason: Reason | null;
}

export interface Session {
  id: string;
  address: string;
  key: string;
  agentId: string;
  host: string;
  label: string | null;
  tool: string;
  model: string | null;
  roleHash: string | null;
  cwd: string;
  state: SessionState;
  stateSince: string;
  exitCode: number | null;
  /** What the pane showed when the tool exited. */
  lastLines: string[] | null;
  conversationId: string | null;
  resumed: boolean;
  /** Set when the latest launch could not open the conversation that the session was in. */
  notice: string | null;
  pid: number | null;
  terminal: { socket: string; pane: string; session: string } | null;
  queued: number;
  lastSend: LastSend | null;
  dialog: Dialog | null;
  createdAt: string;
}

export interface Message {
  conversationId: string;
  at: string;
  role: 'user' | 'assistant' | 'tool' | 'system';
  kind: 'prompt' | 'reply' | 'call' | 'result' | 'command' | 'note';
  text: string;
}

/** One source's part in a session's state. */
export interface Evidence {
  source: string;
  says: string;
}

export interface Explanation {
  session: Session;
  /** Why a send would wait now; null if it would go. */
  obstacle: Obstacle | null;
  evidence: Evidence[];
  /** The session's conversations, oldest first. */
  conversations: string[];
}

export interface Deletion extends Partial<Erasure> {
  id: string;
  address: string;
  /** Conversations whose transcripts were deleted. */
  deleted: string[];
  kept: { conversationId: string; why: string }[];
}

export interface Agent {
  id: string;
  tool: string | null;
  model: string | null;
  roleHash: string | null;
  cwd: string | null;
  sessions: number;
  /** The mistake in config.toml, while this agent comes from the last good version. */
  configError: string | null;
}

export interface DaemonStatus {
  pid: number;
  url: string;
  socket: string;
  version: string;
  startedAt: string;
}

export interface HistoryRow {
  /** Opaque. It names the host, the tool and the conversation. */
  ref: string;
  host: string;
  tool: string;
  conversationId: string;
  title: string;
  cwd: string | null;
  startedAt: string;
  updatedAt: string;
  snippet: string;
  /** Where the query's words stand in the snippet, as [start, end) in UTF-16 units. */
  highlights: [number, number][];
  /** The address of the session that is in this conversation. */
  session: string | null;
  /** What deleting it would do, and why that is refused now, if it is. */
  deletion: { mode: Erasure['mode']; refused: ErrorData | null };
}

export interface IndexStatus {
  /** False while there is more to read, so that results may be missing. */
  complete: boolean;
  bytesRead: number;
  bytesTotal: number;
  conversations: number;
  /** Damaged or overlong lines, and the files and folders that could not be read. */
  skipped: { lines: number; paths: { path: string; why: string }[] };
}

interface FromHosts {
  index: IndexStatus;
  hostErrors: { host: string; error: ErrorData }[];
}

export interface HistoryPage extends FromHosts {
  rows: HistoryRow[];
  /** The `offset` of the next page. */
  next: number | null;
}

export interface Tokens {
  input: number;
  output: number;
  cacheWrite: number;
  cacheRead: number;
}

export interface Spend extends Tokens {
  /** Null if any of its models has no price. `knownCostUsd` is then the cost of the others. */
  costUsd: number | null;
  knownCostUsd: number;
}

export interface Usage extends FromHosts {
  totals: Spend;
  rows: (Spend & { key: string; title?: string })[];
  unpricedModels: string[];
  pricesAsOf: string;
}

export interface Erasure {
  mode: 'trash' | 'permanent';
  /** Copies of its text that had to stay. */
  stayed: { path: string; why: string }[];
}

export type Change =
  | { type: 'session'; session: Session }
  | { type: 'session-deleted'; id: string; address: string }
  | { type: 'receipt'; receipt: Receipt };

/** Sent as the notification `event`. `seq` rises by one; after a gap, subscribe again for a fresh snapshot. */
export type Event = Change & { seq: number };

/** What methods return, by the name that the method table and the reference use. */
export interface Results {
  Hello: { hostId: string; version: string; capabilities: string[] };
  DaemonStatus: DaemonStatus;
  'Agent[]': Agent[];
  Session: Session;
  'Session[]': Session[];
  Explanation: Explanation;
  Deletion: Deletion;
  Receipt: Receipt;
  'Receipt[]': Receipt[];
  Waited: { session: Session; receipt: Receipt | null };
  'Message[]': Message[];
  IndexStatus: IndexStatus;
  HistoryPage: HistoryPage;
  Conversation: { row: HistoryRow; messages: Message[]; next: string | null };
  Usage: Usage;
  Erased: Erasure & { ref: string; conversationId: string };
  Screen: { address: string; lines: string[] };
  Snapshot: { seq: number; sessions: Session[] };
}
