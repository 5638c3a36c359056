// Follows one launch of Claude Code, and presses its keys.
import { setTimeout as delay } from 'node:timers/promises';
import { SignalboxError } from '../../protocol/errors.js';
import { KEY } from '../../terminal/keys.js';
import type { Screen } from '../../terminal/screen.js';
import { isRunning, watchFiles } from '../files.js';
import type { Answer, Driver, Handover, Launch, Observation, Prompt, Seat } from '../tool.js';
import { decisionOf } from './asks.js';
import { type Ask, isHeld, readAsks, readStarts, release, type Start } from './hooks.js';
import { type Registration, readRegistration, registryDir } from './registry.js';
import { type Reading, readScreen } from './screen.js';
import { judge, LAG_MS } from './state.js';
import { openTranscript } from './transcript.js';
import { handoverOf, shows } from './typing.js';

/** A dialog ignores keys for its first 150 ms, and nothing on screen shows when that ends. */
const DEAF_MS = 300;
const ANSWER_DEADLINE_MS = 5000;

const answeredInPane = () => new SignalboxError('stale-dialog', 'The dialog was answered in the pane just now.');
const notTaken = (why: string) => new SignalboxError('not-confirmed', why, 'Attach, and answer it there.');

export class ClaudeDriver implements Driver {
  private starts: Start[];
  private asks: Ask[];
  private registration: Registration | undefined;
  private ask: Ask | undefined;
  private askClosedAt = 0;
  private reading: Reading = {};
  private observation: Observation | undefined;
  private dialogSince = 0;
  private readonly stops: (() => void)[] = [];
  private attended = false;

  constructor(
    private readonly launch: Launch,
    private readonly seat: Seat,
  ) {
    const onHook = () => {
      [this.starts, this.asks] = [readStarts(launch.dir), readAsks(launch.dir)];
      seat.changed();
    };
    if (seat.pane) {
      this.stops.push(watchFiles(launch.dir, (name) => name === 'starts' || name.endsWith('.ask'), onHook));
      this.stops.push(watchFiles(registryDir(launch), (name) => name === this.registryFile(), seat.changed));
    }
    [this.starts, this.asks] = [readStarts(launch.dir), readAsks(launch.dir)];
  }

  /** Behind a wrapper script, the tool is not the pane's own process. */
  private registryFile(): string {
    const reported = this.starts[0]?.pid;
    return `${reported && isRunning(reported) ? reported : this.seat.pane?.identity.pid}.json`;
  }

  opened(): { id: string; began: boolean }[] {
    // The registry can show a new conversation before the watch has told of it.
    if (this.registration?.sessionId !== this.starts.at(-1)?.id) this.starts = readStarts(this.launch.dir);
    const { starts } = this;
    if (starts.length) return starts.map(({ id, source }) => ({ id, began: source !== 'resume' && source !== 'compact' }));
    // A policy can forbid hooks. The registry then still names the current conversation.
    const id = this.observation?.composer && this.registration?.sessionId;
    return id ? [{ id, began: !openTranscript(this.launch, id).exists() }] : [];
  }

  /** The request behind the open dialog. A hook stays open after a person's own "Yes", so older ones are let go. */
  private currentAsk(): Ask | undefined {
    const { status, statusUpdatedAt = 0 } = this.registration ?? {};
    const oldest = status === 'waiting' ? statusUpdatedAt - 4 * LAG_MS : statusUpdatedAt;
    const stale = this.asks.filter((ask) => ask.at < oldest || !isHeld(ask));
    for (const ask of stale) void release(this.launch.dir, ask);
    this.asks = this.asks.filter((ask) => !stale.includes(ask));
    return status === 'waiting' ? this.asks.at(-1) : undefined;
  }

  observe(screen: Screen, ready: boolean): Observation {
    this.attended = screen.attended;
    this.reading = readScreen(screen);
    // A read can fall between two writes of the file. The second brings another look.
    this.registration = readRegistration(this.launch, this.registryFile()) ?? this.registration;
    const [ask, now] = [this.currentAsk(), Date.now()];
    if (this.ask && !ask) this.askClosedAt = now;
    this.ask = ask;
    const { registration, reading } = this;
    const observation = judge({ registration, ask, askClosedAt: this.askClosedAt, reading, ready, now });
    if (observation.dialog?.identity !== this.observation?.dialog?.identity) this.dialogSince = now;
    this.observation = observation;
    return observation;
  }

  prepare(prompt: Prompt, discard: boolean): Handover {
    return handoverOf(prompt, this.reading.composer, discard, this.attended);
  }

  shows(prompt: Prompt): boolean {
    return shows(prompt, this.reading.composer);
  }

  async answer(answer: Answer): Promise<void> {
    return this.ask ? this.answerByHook(this.ask, answer) : this.answerByKeys(answer);
  }

  private async answerByHook(ask: Ask, answer: Answer): Promise<void> {
    const asked = this.registration?.statusUpdatedAt;
    if (!(await release(this.launch.dir, ask, decisionOf(ask, answer)))) throw answeredInPane();
    const taken = () => this.registration?.statusUpdatedAt !== asked || (this.ask !== undefined && this.ask.pid !== ask.pid);
    if (!(await this.seat.until(taken, ANSWER_DEADLINE_MS))) throw notTaken('The tool did not act on the answer.');
  }

  private async answerByKeys(answer: Answer): Promise<void> {
    const identity = this.observation?.dialog?.identity;
    const pointsAt = (index: number) => this.observation?.dialog?.identity === identity && this.reading.panel?.selected === index;
    await delay(this.dialogSince + DEAF_MS - Date.now());
    const from = this.reading.panel?.selected ?? -1;
    if (!pointsAt(from)) throw answeredInPane();
    if (answer.kind !== 'option') return this.seat.pane?.type(KEY.escape);
    if (from === -1) throw notTaken('This dialog takes keys only, and a draft in the composer would get them.');
    const to = Number(answer.option.id) - 1;
    for (let at = from; at !== to; ) {
      await this.seat.pane?.type(to > at ? KEY.down : KEY.up);
      at += Math.sign(to - at);
      if (!(await this.seat.until(() => pointsAt(at), ANSWER_DEADLINE_MS))) throw notTaken('The pointer did not move.');
    }
    await this.seat.pane?.type(KEY.enter);
  }

  async interrupt(): Promise<void> {
    if (this.observation?.dialog) await this.answer({ kind: 'dismiss' });
    else await this.seat.pane?.type(KEY.escape);
    const stopped = () => this.observation?.state === 'idle';
    // Esc leaves a background subagent running. This chord, pressed twice, ends it.
    for (const _press of [1, 2]) {
      if (await this.seat.until(stopped, LAG_MS)) return;
      if (this.registration?.status === 'busy') await this.seat.pane?.type(KEY.ctrl('x') + KEY.ctrl('k'));
    }
    // It is then idle for a moment, before a short turn in which it tells the model.
    if (await this.seat.until(stopped, LAG_MS)) await this.seat.until(() => !stopped(), LAG_MS);
  }

  /** A killed tool leaves its hooks waiting. */
  afterEnd(): void {
    for (const ask of readAsks(this.launch.dir)) void release(this.launch.dir, ask);
  }

  dispose(): void {
    for (const stop of this.stops) stop();
  }
}
