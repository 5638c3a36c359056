// One session at run time: its record, its pane, and what its tool is doing now.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { addressOf } from '../protocol/keys.js';
import type { Dialog, SessionState } from '../protocol/types.js';
import type { Pane } from '../terminal/pane.js';
import { lastLines, type Screen } from '../terminal/screen.js';
import type { Tmux } from '../terminal/tmux.js';
import { toolNamed } from '../tools/index.js';
import type { Driver, Env, Launch, Observation, Place, Tool, Transcript } from '../tools/tool.js';
import type { WorktreeRecord } from '../worktrees/records.js';
import type { Worktrees } from '../worktrees/worktrees.js';
import { composeEnvironment, loadEnvironment } from './environment.js';
import { tailOf, withBackedTail, withOpened } from './lineage.js';
import { InputLock } from './lock.js';
import type { LaunchRecord, Records, SessionRecord } from './records.js';
import { Waiters } from './waiters.js';

/** The named tmux buffers through which input goes. */
export type Buffers = Pick<Tmux, 'load' | 'drop' | 'rename' | 'buffers'>;

export interface View extends Pick<Observation, 'composer' | 'evidence' | 'interruptible'> {
  state: SessionState;
  since: number;
  dialog: Dialog | null;
  /** A person is at the keyboard just now. */
  typing: boolean;
}

export interface SessionContext {
  /** Holds one folder for each session. */
  dir: string;
  tmux: Tmux;
  records: Records;
  worktrees: Worktrees;
  daemonEnv: Env;
  /** Something about the session may have changed. */
  onSignal(session: Session): void;
  /** Told the dialog that each look finds. Returns whether it is answered without a person. */
  onDialog(session: Session, dialog: Dialog | null): boolean;
  onError(error: unknown): void;
}

/** tmux counts a client's activity in whole seconds, so this is one to two seconds of quiet. */
const KEYBOARD_QUIET_MS = 2000;
const DRAFT_QUIET_MS = 1500;
/** After a failed look, such as one that could not be stored. */
const RETRY_MS = 1000;

export class Session {
  readonly tool: Tool;
  readonly dir: string;
  readonly lock = new InputLock();
  readonly waiters = new Waiters();
  view: View;
  /** The latest launch's pane, alive or dead. */
  pane: Pane | undefined;
  /** Present until the latest launch is known to have ended. */
  driver: Driver | undefined;
  /** The text and size of the screen at the latest look. */
  screenText = '';
  screenSize = '';
  /** What we are doing to the process, which decides what its end means. */
  intent: 'relaunch' | 'stop' | undefined;
  private tail: { id: string; transcript: Transcript; position: number; unwatch(): void } | undefined;
  private unwatchPane: (() => void) | undefined;
  private draft = { text: '', changedAt: 0 };
  private recheck: NodeJS.Timeout | undefined;
  private lookDue = false;

  constructor(
    public record: SessionRecord,
    private readonly context: SessionContext,
  ) {
    this.tool = toolNamed(record.tool);
    this.dir = join(context.dir, record.id);
    const { state = 'starting', at = record.launch?.at ?? record.createdAt } = record.ended ?? {};
    this.view = { state, since: at, dialog: null, typing: false, evidence: [] };
  }

  get id(): string {
    return this.record.id;
  }

  get address(): string {
    return addressOf(this.record);
  }

  get conversationId(): string | undefined {
    return tailOf(this.record.lineage)?.id;
  }

  get worktree(): WorktreeRecord | undefined {
    return this.context.worktrees.withId(this.record.worktree?.id);
  }

  get ready(): boolean {
    return this.record.launch?.ready ?? false;
  }

  /** The dialog that waits for a person: not one that we are about to answer ourselves. */
  get dialog(): Dialog | null {
    return this.view.state === 'waiting' ? this.view.dialog : null;
  }

  isLive(launchId = this.record.launch?.id): boolean {
    return !this.record.ended && this.record.launch?.id === launchId;
  }

  launchOf({ id, executable, opening }: LaunchRecord): Launch {
    return { dir: join(this.dir, `launch-${id}`), executable, opening, ...this.place };
  }

  get place(): Place {
    const env = () => loadEnvironment(this.dir) ?? composeEnvironment(this.context.daemonEnv);
    return { cwd: this.record.cwd, configDir: this.record.configDir ?? '', env };
  }

  transcript(conversationId: string): Transcript | undefined {
    return this.tail?.id === conversationId ? this.tail.transcript : this.tool.conversations?.open(this.place, conversationId);
  }

  /** Stores a change. If that fails, nothing has changed. */
  update(change: Partial<SessionRecord>): void {
    const record = { ...this.record, ...change };
    this.context.records.save(record);
    this.record = record;
    this.pane?.stamp(this.address, JSON.stringify(record)).catch(this.context.onError);
    this.poke();
  }

  /** Starts following the latest launch, in this pane or, if it has gone, in none. */
  follow(pane: Pane | undefined): void {
    this.release();
    this.pane = pane;
    const { launch, ended } = this.record;
    if (!launch || ended) return;
    const changed = () => this.poke();
    const until = async (test: () => boolean, timeoutMs: number) =>
      (await this.waiters.until(() => !this.isLive(launch.id) || test(), { timeoutMs })) === true && test();
    this.driver = this.tool.connect(this.launchOf(launch), { pane, changed, until });
    this.unwatchPane = pane && this.context.tmux.watch(pane, changed);
  }

  /** Lets go of every watch. The process is left as it is. */
  release(): void {
    this.driver?.dispose();
    this.unwatchPane?.();
    this.tail?.unwatch();
    clearTimeout(this.recheck);
    [this.driver, this.unwatchPane, this.tail] = [undefined, undefined, undefined];
  }

  /** Looks again soon, once for any number of signals. */
  poke(): void {
    if (this.lookDue) return;
    this.lookDue = true;
    setImmediate(async () => {
      this.lookDue = false;
      try {
        await this.look();
        this.context.onSignal(this);
      } catch (error) {
        this.context.onError(error);
        this.recheckIn(RETRY_MS);
      }
    });
  }

  private recheckIn(ms: number): void {
    clearTimeout(this.recheck);
    if (Number.isFinite(ms)) this.recheck = setTimeout(() => this.poke(), ms + 1).unref();
  }

  /** The state, read afresh. */
  async look(): Promise<View> {
    const { driver, pane } = this;
    if (driver?.caughtUp) await driver.caughtUp;
    const sight = driver && (await pane?.look());
    if (driver !== this.driver) return this.look();
    if (driver && sight?.alive) this.observe(driver, sight.screen);
    else {
      if (driver) this.recordEnd(driver, sight?.alive === false ? sight : undefined);
      const state = this.intent === 'relaunch' ? 'starting' : (this.record.ended?.state ?? 'starting');
      this.show({ state, dialog: null, typing: false, evidence: [{ source: 'process', says: 'none is running' }] });
    }
    this.waiters.wake();
    return this.view;
  }

  private show(view: Omit<View, 'since'>): void {
    const same = view.state === this.view.state;
    if (!same || view.dialog?.id !== this.view.dialog?.id) this.poke();
    this.view = { ...view, since: same ? this.view.since : Date.now() };
  }

  private observe(driver: Driver, screen: Screen): void {
    const { state, dialog: seen, composer, evidence, recheckMs, interruptible } = driver.observe(screen, this.ready);
    [this.screenText, this.screenSize] = [screen.lines.join('\n'), `${screen.width}x${screen.lines.length}`];
    if (composer && this.record.launch?.ready === false) this.update({ launch: { ...this.record.launch, ready: true } });
    this.followConversation(driver);

    const now = Date.now();
    if (composer?.draft && composer.draft !== this.draft.text) this.draft = { text: composer.draft, changedAt: now };
    const quietIn =
      Math.max(screen.typedAt + KEYBOARD_QUIET_MS, composer?.draft ? this.draft.changedAt + DRAFT_QUIET_MS : 0) - now;
    const deadlineIn = state === 'starting' ? (this.record.launch?.at ?? 0) + this.tool.startDeadlineMs - now : Number.NaN;
    this.recheckIn(Math.min(...[recheckMs ?? 0, quietIn, deadlineIn].filter((ms) => ms > 0)));

    let dialog: Dialog | null = null;
    if (seen) {
      const { identity, ...parts } = seen;
      dialog = { id: createHash('sha256').update(`${this.record.launch?.id} ${identity}`).digest('hex').slice(0, 8), ...parts };
    }
    const taken = this.context.onDialog(this, dialog);
    if (this.intent === 'relaunch') this.show({ state: 'starting', dialog: null, typing: false, evidence });
    else if (taken) this.show({ state: 'working', dialog, typing: false, evidence });
    else if (dialog?.kind === 'trust' && this.record.trust) this.show({ state: 'starting', dialog, typing: false, evidence });
    else
      this.show({ state: deadlineIn <= 0 ? 'unknown' : state, dialog, composer, typing: quietIn > 0, evidence, interruptible });
  }

  /** Takes in the tool's reports of its conversation, and notes that conversation's transcript and model. */
  private followConversation(driver: Driver): void {
    const { launch } = this.record;
    const reports = driver.opened();
    if (!launch) return;
    const lineage = reports.slice(Math.min(launch.reports, reports.length - 1)).reduce(withOpened, this.record.lineage);
    if (lineage !== this.record.lineage) this.update({ lineage, launch: { ...launch, reports: reports.length } });

    const link = tailOf(lineage);
    if (link?.id !== this.tail?.id) {
      const transcript = link && this.transcript(link.id);
      this.tail?.unwatch();
      this.tail = transcript && {
        id: link.id,
        transcript,
        position: transcript.end(),
        unwatch: transcript.watch(() => this.poke()),
      };
    }
    if (!link || !this.tail) return;
    if (!link.backed && this.tail.transcript.exists()) this.update({ lineage: withBackedTail(lineage) });
    const { entries, next } = this.tail.transcript.read(this.tail.position);
    // A fork's transcript begins with a copy of its parent's replies.
    const models = entries.flatMap((entry) => ('model' in entry && entry.at >= launch.at && entry.model) || []);
    const modelInUse = models.at(-1) ?? this.record.modelInUse;
    if (modelInUse !== this.record.modelInUse) this.update({ modelInUse });
    if (next !== this.tail.position) this.poke();
    this.tail.position = next;
  }

  private recordEnd(driver: Driver, sight: { exitCode: number | null; lines: string[] } | undefined): void {
    this.followConversation(driver);
    const asked = this.intent === 'stop';
    const remains = asked
      ? { exitCode: null, lastLines: null }
      : { exitCode: sight?.exitCode ?? null, lastLines: lastLines(sight?.lines ?? []) };
    this.update({ ended: { state: asked ? 'stopped' : 'exited', at: Date.now(), ...remains } });
    driver.afterEnd?.();
    this.release();
  }
}
