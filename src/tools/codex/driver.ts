// Follows one launch of Codex. Prompts, answers and interrupts go through its app server, to the thread that the pane shows.
import { randomUUID } from 'node:crypto';
import { basename } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { SignalboxError } from '../../protocol/errors.js';
import { KEY } from '../../terminal/keys.js';
import type { Screen } from '../../terminal/screen.js';
import { statOf } from '../files.js';
import type { Answer, Driver, Handover, Launch, Observation, Prompt, Seat } from '../tool.js';
import { FILES, type Request, replyOf } from './asks.js';
import { socketIn } from './launch.js';
import { type Opened, OpenedThreads } from './opened.js';
import { RpcError } from './rpc.js';
import { type Reading, readScreen } from './screen.js';
import { AppServer, type Thread } from './server.js';
import { judge, RECONNECT_MS } from './state.js';
import { callText, hasMessage, openTranscript } from './transcript.js';
import { changesThread, commandHandover, isDraft } from './typing.js';

/** A menu can lose a key that comes just after it is drawn, and nothing on screen shows when that ends. */
const DEAF_MS = 1000;
const ANSWER_DEADLINE_MS = 5000;
/** A server that hangs must not keep a restarted daemon from its other sessions. */
const CATCH_UP_DEADLINE_MS = 3000;
/** If the title names the same thread this long after `/new`, the command has failed. */
const MOVE_DEADLINE_MS = 10_000;
/** The app server refuses a longer prompt. */
const MAX_PROMPT_CHARACTERS = 2 ** 20;

const notTaken = (why: string) => new SignalboxError('not-confirmed', why, 'Attach, and do it there.');

export class CodexDriver implements Driver {
  readonly caughtUp: Promise<void> | undefined;
  private readonly threads: OpenedThreads;
  private server: AppServer | undefined;
  private connectedAt = 0;
  private reading: Reading = {};
  private titleChangedAt = 0;
  private menuSince = 0;
  private thread: Thread | undefined;
  private request: Request | undefined;
  private observation: Observation | undefined;
  /** A command of ours that opens another thread, until it has left the composer. */
  private mover: string | undefined;
  private movingUntil = 0;
  /** The messages that the server has accepted. Whatever a transcript lacks, none of them is safe to send again. */
  private readonly taken = new Set<string>();

  constructor(
    private readonly launch: Launch,
    private readonly seat: Seat,
  ) {
    this.threads = new OpenedThreads(launch.dir);
    if (!seat.pane || !this.threads.all.length) return;
    this.caughtUp = Promise.race([this.connect().settled, delay(CATCH_UP_DEADLINE_MS, undefined, { ref: false })]);
  }

  private connect(): AppServer {
    this.connectedAt = Date.now();
    this.server = new AppServer(socketIn(this.launch.dir), this.seat.changed);
    return this.server;
  }

  opened(): Opened[] {
    return this.threads.all;
  }

  private began({ id, started }: Thread): boolean {
    if (!this.threads.all.length) return this.launch.opening.kind !== 'resume';
    return started || !openTranscript(this.launch, id).exists();
  }

  private takeReading(reading: Reading, now: number): void {
    const before = this.reading;
    this.reading = reading;
    if (this.mover && isDraft(this.mover, before.composer?.draft ?? '') && !reading.composer?.draft) {
      [this.mover, this.movingUntil] = [undefined, now + MOVE_DEADLINE_MS];
    }
    if (reading.menu?.text !== before.menu?.text) this.menuSince = now;
    const moved = reading.title?.thread !== before.title?.thread;
    if (moved || reading.menu) this.movingUntil = 0;
    if (this.observation && (moved || reading.title?.runState !== before.title?.runState)) this.titleChangedAt = now;
  }

  observe(screen: Screen, ready: boolean): Observation {
    const now = Date.now();
    this.takeReading(readScreen(screen), now);
    const { reading, movingUntil } = this;
    // Not before the UI has: the server gives its first client's name to the model's API as its own.
    const due = this.server ? this.server.state === 'closed' && now >= this.connectedAt + RECONNECT_MS : reading.title;
    const server = due ? this.connect() : this.server;

    const shown = reading.title?.thread;
    const thread = [...(server?.threads.values() ?? [])].find(({ id, own }) => own && shown && id.startsWith(shown));
    if (thread) this.threads.noteShown(thread.id, () => this.began(thread));
    // A subagent's dialog takes the composer's place in its parent's pane.
    const requests = server?.requests ?? [];
    const request = requests.find(({ threadId }) => threadId === thread?.id) ?? (reading.composer ? undefined : requests[0]);
    if (request?.method === FILES) request.patch ??= callText(this.launch, request.threadId, request.params.itemId);
    const changedAt = Math.max(this.titleChangedAt, thread?.changedAt ?? 0);
    [this.thread, this.request] = [thread, request];
    this.observation = judge({ server: server?.state, thread, request, reading, changedAt, movingUntil, ready, now });
    return this.observation;
  }

  prepare({ text, command, images }: Prompt, discard: boolean): Handover {
    const { server, thread } = this;
    if (!server || !thread) return { kind: 'refuse', reason: 'unknown-screen', detail: 'The pane shows no conversation.' };
    this.mover = command && changesThread(text) ? text : undefined;
    if (command) return commandHandover(text, this.reading.composer?.draft ?? '', discard);
    if (text.length > MAX_PROMPT_CHARACTERS && [...text].length > MAX_PROMPT_CHARACTERS) {
      return { kind: 'refuse', reason: 'unsupported', detail: `Codex takes ${MAX_PROMPT_CHARACTERS} characters at most.` };
    }
    const messageId = randomUUID();
    const input = [...images.map((path) => ({ type: 'localImage', path })), { type: 'text', text }];
    // This joins the running turn if there is one, so it also steers. No paste stands in: the UI needs the same server.
    const deliver = () =>
      server.rpc.call('turn/start', { threadId: thread.id, clientUserMessageId: messageId, input }).then(
        () => {
          this.taken.add(messageId);
          return 'taken' as const;
        },
        (error) => (error instanceof RpcError && error.refused ? 'refused' : 'unknown'),
      );
    return { kind: 'api', messageId, deliver };
  }

  shows({ text, command }: Prompt): boolean {
    return command && isDraft(text, this.reading.composer?.draft ?? '');
  }

  async lookUp(messageId: string): Promise<'present' | 'absent' | undefined> {
    const { server } = this;
    if (this.taken.has(messageId)) return 'present';
    await server?.settled;
    const answered = await server?.refresh().then(
      () => true,
      () => false,
    );
    let certain = answered;
    for (const id of new Set(this.threads.all.map((opened) => opened.id).reverse())) {
      const { activity = 'idle', path } = server?.threads.get(id) ?? {};
      const transcript = openTranscript(this.launch, id);
      // A running turn holds a message back until its next request to the model. And we may be reading the wrong file.
      if (activity !== 'idle' || (path && statOf(path) && basename(path) !== basename(transcript.path() ?? ''))) certain = false;
      if (await hasMessage(transcript, messageId)) return 'present';
    }
    return certain ? 'absent' : undefined;
  }

  async switchModel(model: string): Promise<void> {
    if (!this.server || !this.thread) throw new Error('The pane shows no conversation.');
    await this.server.rpc.call('thread/settings/update', { threadId: this.thread.id, model });
  }

  async answer(answer: Answer): Promise<void> {
    const { request } = this;
    if (!request) return this.answerByKeys(answer);
    const reply = replyOf(request, answer);
    if (reply) this.server?.rpc.reply(request.id, reply);
    else await this.endTurn(request.threadId);
  }

  private async answerByKeys(answer: Answer): Promise<void> {
    const identity = this.observation?.dialog?.identity;
    await delay(Math.max(0, this.menuSince + DEAF_MS - Date.now()));
    if (this.observation?.dialog?.identity !== identity) throw new SignalboxError('stale-dialog', 'The menu has just closed.');
    if (answer.kind !== 'option') return this.seat.pane?.type(KEY.escape);
    const pointsAt = (index: number) => this.observation?.dialog?.identity === identity && this.reading.menu?.selected === index;
    const wanted = Number(answer.option.id) - 1;
    for (let at = this.reading.menu?.selected ?? wanted; at !== wanted; ) {
      await this.seat.pane?.type(wanted > at ? KEY.down : KEY.up);
      at += Math.sign(wanted - at);
      if (!(await this.seat.until(() => pointsAt(at), ANSWER_DEADLINE_MS))) throw notTaken('The pointer did not move.');
    }
    if (!pointsAt(wanted)) throw notTaken('The menu has changed.');
    await this.seat.pane?.type(KEY.enter);
  }

  private async endTurn(threadId: string): Promise<void> {
    try {
      const turn = await this.server?.latestTurn(threadId);
      if (turn?.status === 'inProgress') await this.server?.rpc.call('turn/interrupt', { threadId, turnId: turn.id });
    } catch (error) {
      // A refusal means that the turn ended meanwhile. The caller sees for itself whether the tool has stopped.
      if (!(error instanceof RpcError && error.refused)) throw notTaken((error as Error).message);
    }
  }

  async interrupt(): Promise<void> {
    if (this.observation?.dialog && !this.request) return this.answerByKeys({ kind: 'dismiss' });
    for (const threadId of new Set([this.request?.threadId, this.thread?.id])) if (threadId) await this.endTurn(threadId);
  }

  dispose(): void {
    this.server?.rpc.close();
  }
}
