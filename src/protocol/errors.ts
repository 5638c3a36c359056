/** The exit codes of the command line. */
export const EXIT = {
  ok: 0,
  failed: 1,
  usage: 2,
  notSent: 3,
  indeterminate: 4,
  dialog: 5,
  unreachable: 6,
  turnFailed: 7,
  unverified: 8,
  timedOut: 124,
} as const;

/** Every error code, with the exit code that it gives and what it means. */
export const ERRORS = {
  usage: [EXIT.usage, 'The command line is wrong'],
  'invalid-key': [EXIT.usage, 'The key is malformed'],
  'key-conflict': [EXIT.usage, 'The request names two different agents or hosts'],
  'invalid-params': [EXIT.usage, 'A parameter is missing, unknown or of the wrong kind'],
  'invalid-prompt': [EXIT.usage, 'The prompt is empty, too large, not UTF-8 or holds a control character'],
  'invalid-image': [EXIT.usage, 'An image is missing, too large or not an image'],
  'invalid-answer': [EXIT.usage, 'The answer does not fit the dialog'],
  'invalid-time': [EXIT.usage, 'The time, cron expression or zone is unclear or has passed'],
  'parse-error': [EXIT.failed, 'The message is not JSON in UTF-8'],
  'invalid-request': [EXIT.failed, 'The message is not a JSON-RPC 2.0 request'],
  'message-too-large': [EXIT.failed, 'The message is over the size limit'],
  'method-not-found': [EXIT.failed, 'The daemon has no such method'],
  unauthorized: [EXIT.failed, 'The token is missing or wrong'],
  forbidden: [EXIT.failed, 'This caller may not do that'],
  'self-wait': [EXIT.failed, 'A session would wait for the end of its own turn'],
  'session-not-found': [EXIT.failed, 'No session has that key'],
  'session-exists': [EXIT.failed, 'A session already has that key'],
  'session-ended': [EXIT.failed, 'The session has exited or is stopped'],
  'terminal-not-found': [EXIT.failed, 'This connection has no open terminal with that id'],
  'agent-not-found': [EXIT.failed, 'The config has no such agent'],
  'host-not-found': [EXIT.failed, 'No host has that name'],
  'host-exists': [EXIT.failed, 'The name is paired to another machine'],
  'host-unreachable': [EXIT.unreachable, 'The host cannot be reached, and nothing left this one'],
  'host-changed': [EXIT.failed, "The machine that answers does not hold the host's key"],
  'host-not-ready': [EXIT.failed, 'The machine lacks something that Signalbox needs'],
  'host-outdated': [EXIT.failed, "The host's Signalbox is too old for that"],
  'stale-ref': [EXIT.failed, 'The ref was not listed by the machine that has the name now'],
  'device-not-found': [EXIT.failed, 'No device has that id or name'],
  'rate-limited': [EXIT.failed, 'Too many attempts from one address have failed'],
  'receipt-not-found': [EXIT.failed, 'No send has that id'],
  'schedule-not-found': [EXIT.failed, 'No schedule has that id'],
  'relay-not-found': [EXIT.failed, 'No relay has that id'],
  'conversation-not-found': [EXIT.failed, 'No stored conversation has that ref'],
  'outside-root': [EXIT.failed, "The transcript's real path is outside its tool's folder"],
  'folder-not-found': [EXIT.failed, 'The folder does not exist'],
  'not-a-repository': [EXIT.failed, 'The folder is not in a git checkout'],
  'git-failed': [EXIT.failed, 'git is missing or refused a command'],
  'worktree-not-found': [EXIT.failed, 'No single worktree has that branch, path or id'],
  'worktree-moved': [EXIT.failed, 'The tool cannot resume its conversation where the worktree is now'],
  'worktree-in-use': [EXIT.failed, 'A session runs in the worktree'],
  'worktree-has-work': [EXIT.failed, 'The worktree has uncommitted or unmerged work'],
  'tool-not-found': [EXIT.failed, 'The tool is unknown or not installed'],
  'launch-failed': [EXIT.failed, 'The tool ended while it was starting'],
  'launch-mismatch': [EXIT.failed, 'The session has another tool, model, role or folder'],
  'start-timeout': [EXIT.failed, 'The tool was not ready by its deadline'],
  'conversation-in-use': [EXIT.failed, 'Another live process has the conversation open'],
  'fork-depends': [EXIT.failed, 'A fork still needs the transcript'],
  unsupported: [EXIT.failed, 'The tool cannot do that'],
  'id-conflict': [EXIT.failed, 'The id belongs to a send with other content or another session'],
  'queue-full': [EXIT.notSent, 'The outbox holds as many sends as it may'],
  'hop-limit': [EXIT.notSent, 'The chain of relays is as long as it may be'],
  'not-cancellable': [EXIT.failed, 'The send has left the queue'],
  'stale-dialog': [EXIT.failed, 'That dialog is no longer open'],
  'not-confirmed': [EXIT.failed, 'The tool did not act on an answer or an interrupt'],
  cancelled: [EXIT.failed, 'The person declined to go on'],
  'config-invalid': [EXIT.failed, 'config.toml has a mistake'],
  'port-taken': [EXIT.failed, 'Another program listens on the port'],
  'daemon-running': [EXIT.failed, 'This home already has a daemon'],
  'daemon-unavailable': [EXIT.failed, 'No daemon answers'],
  'service-failed': [EXIT.failed, "The daemon's service could not be written, or does not answer"],
  'tmux-failed': [EXIT.failed, 'tmux is missing, too old or refused a command'],
  'disk-full': [EXIT.failed, 'There is no room to store the change'],
  'state-damaged': [EXIT.failed, 'state.db cannot be read'],
  'state-too-new': [EXIT.failed, 'state.db was written by a later version'],
  'link-lost': [EXIT.indeterminate, 'The link broke after the request left'],
  'bad-answer': [EXIT.indeterminate, "A host's answer is not valid"],
  timeout: [EXIT.timedOut, 'The wait ran out; the work goes on'],
  internal: [EXIT.failed, 'Something that Signalbox did not foresee'],
} as const satisfies Record<string, readonly [number, string]>;

export type ErrorCode = keyof typeof ERRORS;

export interface ErrorData {
  code: ErrorCode;
  message: string;
  hint: string | null;
  /** The send that the error is about. */
  id?: string | undefined;
}

/** A message may quote what it refuses, which may be of any size. */
const MAX_MESSAGE_UNITS = 4000;

/** What happened, under a stable code, and what to do next. It never holds a prompt's text. */
export class SignalboxError extends Error {
  override readonly name = 'SignalboxError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly hint: string | null = null,
    readonly id?: string,
  ) {
    super(message.length > MAX_MESSAGE_UNITS ? `${message.slice(0, MAX_MESSAGE_UNITS)}…` : message);
  }

  /** The same error, naming the send that it is about. */
  about(id: string): SignalboxError {
    return new SignalboxError(this.code, this.message, this.hint, id);
  }

  toJSON(): ErrorData {
    return { code: this.code, message: this.message, hint: this.hint, id: this.id };
  }
}

const SQLITE_FULL = 13;

/** The code of a system error, such as `ENOENT`. */
export const systemCode = (error: unknown) => (error as { code?: string } | undefined)?.code;

export function asSignalboxError(error: unknown): SignalboxError {
  if (error instanceof SignalboxError) return error;
  const { code, errcode = 0, message = String(error) } = Object(error) as { code?: string; errcode?: number; message?: string };
  if (code === 'ENOSPC' || code === 'EDQUOT' || (errcode & 0xff) === SQLITE_FULL) {
    return new SignalboxError('disk-full', 'The disk is full, so the change was not stored.', 'Free some space and try again.');
  }
  return new SignalboxError('internal', message, 'Run `signalbox doctor`, and see daemon.log in the Signalbox home.');
}
