// How sessions, receipts and dialogs are shown to people, and which exit code each gives.
import { EXIT } from '../protocol/errors.js';
import { isVerifying, lastReply } from '../protocol/receipts.js';
import { shellWord } from '../protocol/text.js';
import type { Dialog, DialogOption, HistoryPage, Message, Reason, Receipt, Session } from '../protocol/types.js';
import { ruleText, verificationText, when } from './automation.js';
import { type Outcome, outcome } from './command.js';
import { age, type Colour, clip, indent, type Style, table } from './style.js';

const COLOURS: Record<string, Colour> = {
  ...{
    idle: 'green',
    connected: 'green',
    connecting: 'cyan',
    sent: 'green',
    completed: 'green',
    working: 'blue',
    running: 'blue',
    starting: 'cyan',
    delivering: 'cyan',
  },
  ...{ waiting: 'yellow', queued: 'yellow', stopped: 'dim', delivered: 'green', cancelled: 'dim' },
};

export const paintState = (state: string, style: Style) => style[COLOURS[state] ?? 'red'](state);

export const REASONS: Record<Reason, string> = {
  starting: 'the tool is starting',
  busy: 'the session is in another turn',
  'prompt-waiting': 'a dialog waits for an answer',
  draft: 'someone is typing, or has left a draft that cannot be set aside',
  'unknown-screen': 'the screen is not one that is safe to type into',
  cancelled: 'it was cancelled',
  expired: 'it waited too long',
  stopped: 'the session was stopped',
  reset: 'the session was reset',
  deleted: 'the session was deleted',
  interrupted: 'the session was interrupted',
  'session-stopped': 'the session is stopped',
  'role-condition-failed': 'the session has another role',
  'steer-unsupported': 'there is no safe way into the turn',
  unsupported: 'the tool cannot take it',
  'model-switch-failed': 'the tool did not switch to that model',
  'never-arrived': 'the tool did not get it',
  'launch-failed': 'the tool could not be started',
  'crash-loop': 'the tool keeps ending',
  'no-evidence': 'it was handed over, but the tool has not recorded it',
  'found-in-composer': 'its text is in the composer',
};

export function dialogText(dialog: Dialog, style: Style): string {
  const options = (list: DialogOption[]) =>
    indent(table(list.map(({ id, label, description = '' }) => [style.bold(id), label, style.dim(description)])));
  const parts = dialog.questions?.map(
    ({ text, multiSelect, options: list }) => `${text}${multiSelect ? ' (any number)' : ''}\n${options(list)}`,
  );
  return indent((parts ?? [dialog.text, options(dialog.options)]).filter(Boolean).join('\n'));
}

/** A dialog, and the exact commands that answer it. */
export function dialogNote(address: string, dialog: Dialog, style: Style): string {
  const first = (dialog.questions ?? [dialog])
    .flatMap(({ options }) => (options[0] ? [`--option ${options[0].id}`] : []))
    .join(' ');
  const answers = [dialog.options.some(({ decision }) => decision === 'allow') ? 'allow' : first, 'deny'].filter(Boolean);
  return [
    `${style.bold(address)} is ${style.yellow('waiting')} on a ${dialog.kind} dialog:`,
    dialogText(dialog, style),
    'Answer with one of:',
    ...answers.map((answer) => `  signalbox respond ${shellWord(address)} ${answer} --dialog ${dialog.id}`),
  ].join('\n');
}

export function sessionDetails(session: Session, style: Style): string {
  const { exitCode, lastSend, conversationId, resumed, dialog, lastLines } = session;
  const rows: [string, string | number | null | false][] = [
    [
      'state',
      `${paintState(session.state, style)} for ${age(session.stateSince)}${exitCode === null ? '' : `, exit code ${exitCode}`}`,
    ],
    ['label', session.label],
    ['tool', session.tool],
    ['model', session.model],
    ['role', session.roleHash?.slice(0, 12) ?? null],
    ['folder', session.cwd],
    ['branch', session.worktree?.branch ?? null],
    ['conversation', conversationId && `${conversationId}${resumed ? ' (resumed)' : ''}`],
    ['notice', session.notice],
    ['auto-approval', session.auto && ruleText(session.auto, style)],
    ['verifying', session.verifying],
    ['next firing', session.nextFiring && when(session.nextFiring)],
    ['queued', session.queued],
    ['last send', lastSend && `${lastSend.id} ${paintState(lastSend.state, style)} ${lastSend.reason ?? ''}`],
  ];
  const facts = table(rows.flatMap(([name, value]) => (value ? [[style.dim(name), String(value)]] : [])));
  const extra = dialog
    ? dialogNote(session.address, dialog, style)
    : lastLines?.length && `Its last lines:\n${indent(lastLines.join('\n'))}`;
  return `${style.bold(session.address)}\n${indent(facts)}${extra ? `\n\n${extra}` : ''}`;
}

export const sessionLine = ({ address, state }: Session, style: Style) => `${address} is ${paintState(state, style)}`;

/** For a command that waited on a session. A dialog stops it. */
export function sessionOutcome(session: Session, suffix: (session: Session) => string = () => ''): Outcome {
  return outcome(session, {
    exit: session.dialog ? EXIT.dialog : EXIT.ok,
    text: (value, style) => sessionLine(value, style) + suffix(value),
    note: ({ address, dialog }, style) => (dialog ? dialogNote(address, dialog, style) : ''),
  });
}

/** Says which conversation a launch opened. */
export function launchOutcome(session: Session, expectedToResume = false): Outcome {
  return sessionOutcome(session, ({ notice, resumed, conversationId }) => {
    if (notice) return `. ${notice}`;
    if (resumed) return `, and has resumed conversation ${conversationId}`;
    return expectedToResume && conversationId ? ', in a new conversation' : '';
  });
}

export function receiptLine(receipt: Receipt, style: Style): string {
  const { id, address, state, reason, detail, evidence, turn, notice, verification } = receipt;
  const why = reason ? ` (${reason}): ${REASONS[reason] ?? ''}` : evidence ? ` (${evidence})` : '';
  const ended = turn && turn.state !== 'running' ? `; turn ${paintState(turn.state, style)}` : '';
  const doubt =
    state === 'indeterminate' && `It may have arrived, and is never typed again. See \`signalbox peek ${shellWord(address)}\`.`;
  const head = `${paintState(state, style)}${why}${ended} ${style.dim(`· ${address} · id ${id}`)}`;
  return [head, notice && style.yellow(notice), detail, turn?.error, doubt, verification && verificationText(verification, style)]
    .filter(Boolean)
    .join('\n');
}

function exitOf({ state, dialog, turn, verification }: Receipt, waited: boolean): number {
  if (state === 'not-sent') return EXIT.notSent;
  if (state === 'indeterminate') return EXIT.indeterminate;
  if (!waited || (turn?.state === 'completed' && (!verification || verification.state === 'passed'))) return EXIT.ok;
  if (verification?.state === 'failed') return EXIT.unverified;
  if (turn && turn.state !== 'running' && !isVerifying(verification)) return EXIT.turnFailed;
  return dialog ? EXIT.dialog : EXIT.timedOut;
}

/** After a wait, stdout is the reply alone. */
export function receiptOutcome(receipt: Receipt, waited: boolean): Outcome {
  const exit = exitOf(receipt, waited);
  const note = (value: Receipt, style: Style) => {
    const again = `signalbox wait ${shellWord(value.address)} --send ${shellWord(value.id)}`;
    const next =
      exit === EXIT.timedOut
        ? `Timed out; it goes on. Wait again with:\n  ${again}`
        : exit === EXIT.dialog && `Then go on with:\n  ${again}`;
    return [waited && receiptLine(value, style), value.dialog && dialogNote(value.address, value.dialog, style), next]
      .filter(Boolean)
      .join('\n');
  };
  return outcome(receipt, { exit, note, text: waited ? (value) => lastReply(value) ?? '' : receiptLine });
}

export function messageText({ kind, role, text, at }: Message, style: Style): string {
  if (kind === 'call' || kind === 'result' || kind === 'note')
    return style.dim(`  ${kind === 'result' ? '↳' : '·'} ${clip(text, 110)}`);
  return `\n${style[role === 'user' ? 'cyan' : 'green'](role)} ${style.dim(new Date(at).toLocaleString('sv'))}\n${indent(text)}`;
}

/** What a partial result is missing. */
export const hostNote = (hostErrors: HistoryPage['hostErrors'] = []) =>
  hostErrors.map(({ host, error }) => `${host}: ${error.message}${error.hint ? ` ${error.hint}` : ''}`).join('\n');
