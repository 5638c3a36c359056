// Follows each attempted send through the transcript: to its proof, and on to the end of its turn.
import type { Session } from '../sessions/session.js';
import type { Entry, Prompt } from '../tools/tool.js';
import type { Ledger } from './ledger.js';
import { differs, screenMark } from './marks.js';
import type { Attempt, Send } from './sends.js';
import { advance, type Trail } from './trail.js';

/** A tool reads a megabyte from its terminal in about 10 s. */
export const evidenceDeadlineMs = (text: string, attempt?: Attempt | null) =>
  10_000 + Math.max(text.length / 50, attempt?.readMs ?? 0);
/** A tool goes idle before its transcript is flushed. Idle for this long with no last row, the turn was cut short. */
const FLUSH_GRACE_MS = 2000;
/** A tool may record a prompt well before it begins the turn, above all the first of its launch. */
const BEGIN_GRACE_MS = 30_000;
/** A tool that wakes draws a paste before it acts on its Enter. Proof ends this wait early. */
const WAKING_MS = 5000;
/** A file's clock and ours can differ by a tick. */
const CLOCK_SLACK_MS = 20;
const LOOK_UP_EVERY_MS = 3000;

interface Followed {
  send: Send;
  attempt: Attempt;
  prompt: Prompt;
  normalised: string | undefined;
  trail: Trail;
  cursor: Attempt['mark'];
  /** When the trail last moved on a stage. */
  since: number;
  /** The mark of the screen before the paste, until the tool has drawn another. */
  unreadAt?: string | undefined;
  /** Until when it may still be reading the paste, once it has. */
  readingUntil?: number;
  /** The conversation in which the trail last moved. */
  foundIn?: string | undefined;
  promptAt?: number;
  /** Whether the tool has been seen at work since the attempt. */
  worked?: boolean;
  interrupted?: boolean;
  concluding?: boolean;
  lookUpAt?: number | 'answered';
  absences?: number;
}

export class Follower {
  private readonly followed = new Map<string, Followed>();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly session: Session,
    private readonly ledger: Ledger,
    private readonly onError: (error: unknown) => void,
  ) {}

  has(id: string): boolean {
    return this.followed.has(id);
  }

  awaitsProof(id: string): boolean {
    return this.followed.get(id)?.send.state === 'delivering';
  }

  /** Whether a send awaits its proof, or its turn's end. */
  get busy(): boolean {
    return [...this.followed.values()].some(({ send }) => send.state !== 'indeterminate');
  }

  /** Whether the tool may not have read a paste to its end. Keys sent behind it could be read as part of it. */
  get stalled(): boolean {
    const reading = ({ unreadAt, readingUntil = 0 }: Followed) => unreadAt !== undefined || readingUntil > Date.now();
    return [...this.followed.values()].some((item) =>
      item.trail.stage === 'unproven' ? reading(item) : this.isUnreadCommand(item),
    );
  }

  /** An agent CLI would take the next paste for the rest of it. A shell reads by lines. */
  private isUnreadCommand({ attempt, unreadAt }: Followed): boolean {
    return Boolean(attempt.typed && unreadAt !== undefined && this.session.tool.conversations);
  }

  /** Whether what the composer holds is a prompt of ours that never went in. */
  get leftover(): boolean {
    const { view, driver } = this.session;
    const stranded = [...this.followed.values()].filter(({ send }) => send.state === 'indeterminate');
    // What is out of sight may have been edited.
    return Boolean(view.composer?.draft) && !view.composer?.scrolled && stranded.some(({ prompt }) => driver?.shows(prompt));
  }

  follow(send: Send, unreadAt = send.attempt?.screen): void {
    const { attempt } = send;
    if (!attempt) return;
    const prompt = this.ledger.promptOf(send);
    const normalised = this.session.tool.conversations?.normalise(prompt.text);
    const trail: Trail = { stage: attempt.typed ? 'started' : 'unproven' };
    this.followed.set(send.id, { send, attempt, prompt, normalised, trail, cursor: attempt.mark, since: Date.now(), unreadAt });
  }

  /** Before an attempt: a later record of this text will be that attempt's, so no earlier send may claim it. */
  retireTwins(text: string): void {
    this.review();
    const normalised = this.session.tool.conversations?.normalise(text);
    for (const item of this.followed.values()) {
      if (item.trail.stage === 'unproven' && item.normalised === normalised) this.record(item, { attempt: null });
    }
  }

  /** We are ending the running turn, which a tool without a transcript does not record. */
  noteInterrupt(): void {
    for (const item of this.followed.values()) item.interrupted = true;
  }

  review(): void {
    const waits = [...this.followed.values()].flatMap((item) => {
      if (item.concluding) return [];
      this.noteReading(item);
      item.worked ||= ['working', 'waiting'].includes(this.session.view.state);
      this.read(item);
      return (item.trail.stage === 'unproven' ? this.judgeUnproven(item) : this.judgeTurn(item)) ?? [];
    });
    clearTimeout(this.timer);
    if (waits.length) this.timer = setTimeout(() => this.session.poke(), Math.min(...waits) + 1).unref();
  }

  /** Output is the sign that a tool is awake. What it printed while we did not listen shows only on the screen. */
  private noteReading(item: Followed): void {
    const { unreadAt, attempt, send } = item;
    if (unreadAt === undefined) return;
    item.unreadAt = screenMark(this.session);
    if (!differs(unreadAt, item.unreadAt) && (this.session.pane?.printedAt ?? 0) <= attempt.at) return;
    [item.unreadAt, item.readingUntil] = [undefined, Date.now() + WAKING_MS];
    if (attempt.typed) item.since = Date.now();
    if (send.state === 'indeterminate') this.record(item, { attempt: { ...attempt, screen: undefined } });
  }

  private record(item: Followed, change: Partial<Send>): void {
    const send = this.ledger.record(item.send, { conversationId: item.foundIn ?? null, promptAt: item.promptAt, ...change });
    item.send = send;
    if (!send.attempt) this.followed.delete(send.id);
    // The ledger announced the change before this list had it.
    this.session.waiters.wake();
  }

  private take(item: Followed, entry: Entry): void {
    if (entry.at < item.attempt.at - CLOCK_SLACK_MS) return;
    // A command's answer is what it printed, and the prompt that it expands to is part of it.
    if (item.attempt.typed && entry.kind === 'prompt') return;
    const step = item.attempt.typed && entry.kind === 'note' ? { ...entry, kind: 'reply' as const } : entry;
    const { messageId: ours } = item.attempt;
    const trail = advance(item.trail, step, ({ text, messageId = ours }) => {
      return (ours === undefined || messageId === ours) && this.session.tool.conversations?.normalise(text) === item.normalised;
    });
    if (trail.stage !== item.trail.stage) item.since = Date.now();
    if (trail.stage === 'started' && item.trail.stage !== 'started') item.promptAt = entry.at;
    if (trail !== item.trail && trail.stage !== 'over') item.foundIn = item.cursor.conversationId;
    item.trail = trail;
  }

  /** Reads on from the cursor, and into the conversation that the tool has moved to since, if it has. */
  private read(item: Followed): void {
    for (;;) {
      const { conversationId, position } = item.cursor;
      const transcript = conversationId === undefined ? undefined : this.session.transcript(conversationId);
      const { entries = [], next = position } = transcript?.read(position) ?? {};
      for (const entry of entries) this.take(item, entry);
      const moved = this.session.record.launch?.id === item.attempt.launchId && this.session.conversationId !== conversationId;
      if (next !== position) item.cursor = { conversationId, position: next };
      else if (moved) item.cursor = { conversationId: this.session.conversationId, position: 0 };
      else return;
    }
  }

  /** Each judge returns how soon it must judge again, if time alone can change its mind. */
  private judgeUnproven(item: Followed): number | undefined {
    const { send, attempt, prompt } = item;
    if (!this.session.isLive(attempt.launchId)) {
      const doubt = send.state === 'delivering' && ({ state: 'indeterminate', reason: 'no-evidence' } as const);
      const detail = doubt && { detail: 'The tool ended before it had recorded the prompt.' };
      return void this.record(item, { ...doubt, ...detail, attempt: null });
    }
    if (send.state === 'delivering') {
      const left = item.since + evidenceDeadlineMs(prompt.text, attempt) - Date.now();
      if (left > 0) return left;
      const reason = this.session.driver?.shows(prompt) ? 'found-in-composer' : 'no-evidence';
      this.record(item, { state: 'indeterminate', reason, attempt: { ...attempt, screen: item.unreadAt } });
    }
    const reading = (item.readingUntil ?? 0) - Date.now();
    return reading > 0 ? reading : this.lookUp(item);
  }

  /** Asks the tool about a call whose outcome is unknown, until it answers. */
  private lookUp(item: Followed): number | undefined {
    const { messageId } = item.attempt;
    const { driver } = this.session;
    if (messageId === undefined || item.lookUpAt === 'answered') return undefined;
    if ((item.lookUpAt ?? 0) > Date.now()) return (item.lookUpAt ?? 0) - Date.now();
    item.lookUpAt = Date.now() + LOOK_UP_EVERY_MS;
    driver
      ?.lookUp?.(messageId)
      .then((answer) => {
        if (answer === 'present') item.lookUpAt = 'answered';
        // Twice in a row: a tool that has just woken may answer before it has stored what was waiting.
        item.absences = answer === 'absent' ? (item.absences ?? 0) + 1 : 0;
        if (item.absences < 2 || !this.followed.has(item.send.id) || item.trail.stage !== 'unproven') return;
        this.record(item, { state: 'not-sent', reason: 'never-arrived', attempt: null });
      })
      .catch(this.onError);
    return LOOK_UP_EVERY_MS;
  }

  private judgeTurn(item: Followed): number | undefined {
    const { attempt, trail } = item;
    const { view, record } = this.session;
    if (item.send.state !== 'sent') {
      const evidence = attempt.typed ? 'typed' : 'transcript';
      this.record(item, { state: 'sent', reason: null, detail: null, evidence, turn: { state: 'running', error: null } });
    }
    if (trail.stage === 'over') return this.conclude(item, 'interrupted');
    if (!this.session.isLive(attempt.launchId))
      return this.conclude(item, attempt.typed && record.ended?.exitCode === 0 ? 'completed' : 'lost');
    if (view.state === 'working' || view.state === 'waiting') return undefined;
    if (trail.ending) return this.conclude(item, trail.ending.outcome);
    if (this.isUnreadCommand(item)) return undefined;
    // A slash command may end on a screen of its own. In a shell, such a screen is a command that still runs.
    const settled = view.state === 'idle' || (view.state === 'unknown' && attempt.typed && this.session.tool.conversations);
    if (!settled || (attempt.typed && view.composer?.draft && view.typing)) return undefined;

    const began = item.worked || trail.answered || this.session.driver?.shows(item.prompt);
    const left =
      Math.max(view.since, item.since) + (attempt.typed?.settleMs ?? (began ? FLUSH_GRACE_MS : BEGIN_GRACE_MS)) - Date.now();
    if (left > 0) return left;
    if (trail.answered || !this.session.driver?.shows(item.prompt)) {
      return this.conclude(item, attempt.typed && !item.interrupted ? 'completed' : 'interrupted');
    }
    // The tool gave the prompt back. A person's Enter would send it after all, so the watch goes on from here.
    const again = { ...attempt, typed: undefined, messageId: undefined, screen: undefined, mark: item.cursor };
    const turn = attempt.typed ? null : ({ state: 'interrupted', error: null } as const);
    this.record(item, { state: 'indeterminate', reason: 'found-in-composer', evidence: null, turn, attempt: again });
    return void this.follow(item.send);
  }

  /** Ends the turn as the transcript says, or else as `otherwise`. */
  private conclude(item: Followed, otherwise: NonNullable<Send['turn']>['state']): undefined {
    const { ending, reply } = item.trail;
    const turn = { state: ending?.outcome ?? otherwise, error: ending?.error ?? null };
    const output = this.session.isLive(item.attempt.launchId) && this.session.driver?.outputOf?.(item.prompt);
    if (!output) return void this.record(item, { turn, reply: reply ?? null, attempt: null });
    item.concluding = true;
    output
      .then((text) => this.followed.has(item.send.id) && this.record(item, { turn, reply: text, attempt: null }))
      .catch(this.onError)
      .finally(() => {
        item.concluding = false;
        this.session.poke();
      });
    return undefined;
  }
}
