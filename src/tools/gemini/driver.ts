// Follows one launch of Gemini CLI, and presses its keys.
import { copyFileSync, mkdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { SignalboxError } from '../../protocol/errors.js';
import { KEY } from '../../terminal/keys.js';
import type { Screen } from '../../terminal/screen.js';
import { isRunning, watchFiles } from '../files.js';
import type { Answer, Driver, Handover, Launch, Observation, Prompt, Seat } from '../tool.js';
import { giveAnswer, type Keyboard, notTaken } from './answers.js';
import { filesOf, projectDir, restoreHeader } from './chats.js';
import { HOOK_LOG, type Reports, readReports } from './hooks.js';
import { hasLoaded } from './resume.js';
import { type Call, callsOf } from './rows.js';
import { type Panel, type Reading, readScreen } from './screen.js';
import { judge, LAG_MS, type Signals } from './state.js';
import { openTranscript, scan } from './transcript.js';
import { drawingMs, holds, keysOf, LONGEST_LINE, pasteOf } from './typing.js';

/** For 40 ms after drawing a paste the tool takes Enter for a new line, and a new box takes keys only after it is drawn. */
const STAND_MS = 100;
const KEY_DEADLINE_MS = 10_000;
const ENTER_TRIES = 6;
/** A slash command may take this long to open its dialog or begin its work. */
const COMMAND_SETTLE_MS = 500;
/** The answered trust dialog is drawn again while the tool restarts, at times without the line that says so. */
const RESTART_MS = 10_000;

export class GeminiDriver implements Driver {
  private reports: Reports;
  private reading: Reading = { title: undefined };
  private observation: Observation | undefined;
  /** What has the keyboard, as drawn, and whether it had stood still at the latest look. */
  private input = { drawn: '', since: 0, stood: false };
  private loaded = { pid: 0, at: 0 };
  private layout = { parts: '', since: 0 };
  private latest: { path: string; position: number; calls: Call[] } = { path: '', position: 0, calls: [] };
  /** The latest permission request that was shown whole. */
  private box: { identity: string; asked: number; answered?: boolean; goneAt?: number } | undefined;
  /** The trust dialog that we answered. */
  private trust: { identity: string; goneAt?: number } | undefined;
  private readonly unwatch: (() => void) | undefined;

  constructor(
    private readonly launch: Launch,
    private readonly seat: Seat,
  ) {
    const read = () => readReports(launch.dir, launch.opening.kind === 'fork');
    const onHook = () => {
      this.reports = read();
      seat.changed();
    };
    this.unwatch = seat.pane && watchFiles(launch.dir, (name) => name === HOOK_LOG, onHook);
    this.reports = read();
  }

  opened(): Reports['opened'] {
    return this.reports.opened;
  }

  private get conversationId(): string {
    return this.reports.opened.at(-1)?.id ?? '';
  }

  private phase(): Signals['phase'] {
    const { start } = this.reports;
    if (!start || !isRunning(start.pid)) return 'unannounced';
    if (this.loaded.pid === start.pid) return 'open';
    if (!hasLoaded(this.launch, start)) return 'loading';
    this.loaded = { pid: start.pid, at: start.loads ? Date.now() : 0 };
    return 'open';
  }

  private latestCalls(): Call[] {
    const [path = ''] = filesOf(this.launch, this.conversationId);
    const latest = path === this.latest.path ? this.latest : { path, position: 0, calls: [] as Call[] };
    latest.position = scan(path, latest.position, (row) => {
      if (row.type === 'gemini') latest.calls = callsOf(row);
    });
    this.latest = latest;
    return latest.calls;
  }

  observe(screen: Screen, ready: boolean): Observation {
    const reading = readScreen(screen);
    const [phase, now] = [this.phase(), Date.now()];
    const { start } = this.reports;
    if (phase === 'open' && reading.draft !== undefined && start?.file && !start.loads && start.id === this.conversationId)
      restoreHeader(this.launch, start.id, start.file);
    const parts = `${reading.title} ${reading.draft !== undefined} ${reading.panel?.selected !== undefined}`;
    if (parts !== this.layout.parts) this.layout = { parts, since: now };
    // After a restart of the daemon, none of this has only just happened.
    if (ready && !this.observation) [this.loaded.at, this.layout.since] = [0, 0];
    // The hook is done before its dialog is drawn, but its watch may not have fired yet.
    if (reading.panel) this.reports = readReports(this.launch.dir, this.launch.opening.kind === 'fork');
    const calls = reading.panel && reading.title === 'asking' ? this.latestCalls() : [];
    const { asked } = this.reports;
    const seen = judge({
      reading,
      phase,
      loadedAt: this.loaded.at,
      changedAt: this.layout.since,
      calls,
      asked,
      ready,
      now,
    });
    const observation = this.withoutAfterimage(seen, asked, now);

    const drawn = reading.draft ?? (observation.dialog && reading.panel?.rows.join('\n')) ?? '';
    const since = drawn === this.input.drawn ? this.input.since : now;
    const standsIn = drawn ? since + STAND_MS - now : 0;
    [this.reading, this.observation, this.input] = [reading, observation, { drawn, since, stood: standsIn <= 0 }];
    return standsIn > 0 ? { ...observation, recheckMs: standsIn } : observation;
  }

  /** A box that is closing is drawn again after its title or its call has gone, and would pass for a new dialog. */
  private withoutAfterimage(seen: Observation, asked: number, now: number): Observation {
    const [{ dialog, evidence }, { box }] = [seen, this];
    if (box && dialog?.identity !== box.identity) box.goneAt ??= now;
    if (this.trust && dialog?.identity !== this.trust.identity) this.trust.goneAt ??= now;
    const restartLeft = dialog?.kind === 'trust' ? (this.trust?.goneAt ?? 0) + RESTART_MS - now : 0;
    if (restartLeft > 0) return { state: 'starting', evidence, recheckMs: restartLeft };
    if (dialog?.kind !== 'permission') return seen;
    const left = box?.asked === asked && (box.answered || !dialog.request) ? (box.goneAt ?? 0) + LAG_MS - now : 0;
    if (left > 0) return { state: 'working', evidence, recheckMs: left };
    if (!box || box.goneAt) this.box = dialog.request && { identity: dialog.identity, asked };
    return seen;
  }

  /** The model's file tool reads nothing outside the workspace but the tool's own folder for it. */
  private readablePath(image: string): string {
    const project = projectDir(this.launch);
    return project ? join(project, this.conversationId, 'images', basename(image)) : image;
  }

  private pasteOf({ text, command, images }: Prompt): string {
    const paths = images.map((image) => this.readablePath(image));
    return pasteOf(text, command, paths);
  }

  prepare(prompt: Prompt, discard: boolean): Handover {
    if (prompt.command && !prompt.text.startsWith('/'))
      return { kind: 'refuse', reason: 'unsupported', detail: 'A command must begin with "/".' };
    if (prompt.text.split('\n').some(({ length }) => length > LONGEST_LINE)) {
      const detail = `A line of over ${LONGEST_LINE} characters freezes the tool. Break it, or put the text in a file.`;
      return { kind: 'refuse', reason: 'unsupported', detail };
    }
    for (const image of prompt.images) {
      mkdirSync(dirname(this.readablePath(image)), { recursive: true, mode: 0o700 });
      copyFileSync(image, this.readablePath(image));
    }
    const keys = (discard && this.reading.draft ? KEY.ctrl('c') : '') + keysOf(this.pasteOf(prompt));
    const typed = prompt.command ? { settleMs: COMMAND_SETTLE_MS } : undefined;
    return { kind: 'paste', keys, submit: KEY.enter, typed, readMs: drawingMs(prompt.text) };
  }

  shows(prompt: Prompt): boolean {
    return this.observation?.state === 'idle' && this.input.stood && holds(this.reading.draft, this.pasteOf(prompt));
  }

  /** A busy tool can take even a late Enter for a new line. That line is the proof that one more Enter is only the first. */
  async afterSubmit(prompt: Prompt): Promise<void> {
    const paste = this.pasteOf(prompt);
    const breaks = () => /\n*$/.exec(this.reading.draft ?? '')?.[0].length ?? 0;
    // No composer is no sign by itself: a look can fall in the middle of a repaint.
    const gone = () =>
      this.reading.draft === undefined
        ? this.observation?.state !== 'working' || this.reading.title !== 'ready'
        : this.input.stood && !holds(this.reading.draft, paste);
    for (let pressed = 1; pressed < ENTER_TRIES; pressed++) {
      const missed = () => this.shows(prompt) && breaks() === pressed;
      await this.seat.until(() => gone() || missed(), KEY_DEADLINE_MS);
      if (!missed()) return;
      await this.type(KEY.enter);
    }
  }

  private async type(keys: string): Promise<void> {
    await this.seat.pane?.type(keys);
  }

  /** Without --persist, "/model set" lasts as long as the process. */
  async switchModel(model: string): Promise<void> {
    if (!/^\w[\w.:/-]*$/.test(model)) throw new Error(`"${model}" is not the name of a model.`);
    if (this.reading.draft !== '') throw new Error('The composer is not empty.');
    const command = { text: `/model set ${model}`, command: true, steer: false, images: [] };
    const transcript = openTranscript(this.launch, this.conversationId);
    const from = transcript.end();
    await this.type(keysOf(this.pasteOf(command)));
    if (!(await this.seat.until(() => this.shows(command), KEY_DEADLINE_MS))) throw new Error('The tool did not show /model.');
    await this.type(KEY.enter);
    await this.afterSubmit(command);
    const said = () =>
      transcript
        .read(from)
        .entries.map((entry) => (entry.kind === 'end' ? entry.error : entry.text))
        .find((text) => text === `Model set to ${model}` || text?.startsWith('Invalid model'));
    await this.seat.until(() => said() !== undefined && this.observation?.state === 'idle', KEY_DEADLINE_MS);
    if (said() !== `Model set to ${model}`) throw new Error(said() ?? 'The tool did not confirm the switch.');
  }

  mayKill(): boolean {
    const { start } = this.reports;
    return start ? hasLoaded(this.launch, start) : this.launch.opening.kind === 'fresh';
  }

  private keyboardOf(identity: string | undefined): Keyboard {
    const isOpen = () => this.observation?.dialog?.identity === identity;
    // Between two paints of the box, a look may see neither it nor what follows it.
    const closed = () => !isOpen() && (this.observation?.dialog !== undefined || this.reading.draft !== undefined);
    return {
      type: (keys) => this.type(keys),
      settled: async (test: (panel: Panel) => boolean = () => true) => {
        const shown = () => isOpen() && this.input.stood && this.reading.panel && test(this.reading.panel) && this.reading.panel;
        await this.seat.until(() => closed() || Boolean(shown()), KEY_DEADLINE_MS);
        const panel = shown();
        if (panel) return panel;
        if (closed()) throw new SignalboxError('stale-dialog', 'The dialog was answered in the pane just now.');
        throw notTaken('The dialog did not take the keys.');
      },
    };
  }

  async answer(answer: Answer): Promise<void> {
    const dialog = this.observation?.dialog;
    await giveAnswer(this.keyboardOf(dialog?.identity), answer, dialog?.questions);
    if (dialog?.kind === 'trust') this.trust = { identity: dialog.identity };
    if (this.box) this.box.answered = true;
  }

  async interrupt(): Promise<void> {
    if (this.observation?.dialog) await this.answer({ kind: 'dismiss' });
    // At rest, Esc is half of the chord that clears a draft.
    else if (this.reading.title !== 'ready') await this.type(KEY.escape);
  }

  dispose(): void {
    this.unwatch?.();
  }
}
