// What travels on the wire, besides parameters. Fields are only ever added.
export type { AuditEntry, Relay, Schedule } from './methods/automation.js';
export type { Agent, Check, DaemonStatus } from './methods/daemon.js';
export type { Dialog, DialogOption, Question } from './methods/dialog.js';
export type { Change, Event, Snapshot } from './methods/events.js';
export type { Erasure, HistoryPage, HistoryRow, IndexStatus, Message, Spend, Tokens, Usage } from './methods/history.js';
export type { Device, Host, Invitation, LinkKind } from './methods/hosts.js';
export type { Notice } from './methods/push.js';
export type {
  Doubt,
  LastSend,
  Obstacle,
  Reason,
  Receipt,
  ReceiptState,
  Refusal,
  TurnState,
  Withdrawal,
} from './methods/receipt.js';
export type { Rule } from './methods/rule.js';
export type { Deletion, Evidence, Explanation, Session, SessionState } from './methods/sessions.js';
export type { Verification } from './methods/verification.js';
export type { ChangedFile, Diff, Worktree } from './methods/worktrees.js';
