// Follows one launch of OpenCode, and speaks to its server.
import { basename, extname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { SignalboxError, systemCode } from '../../protocol/errors.js';
import type { Screen } from '../../terminal/screen.js';
import type { Answer, ApiCall, Driver, Handover, Launch, Observation, Prompt, Seat } from '../tool.js';
import type { Activity, ServerEvent } from './activity.js';
import { Api, isMissing, mintId, StatusError } from './api.js';
import { replyOf } from './asks.js';
import { Chain } from './chain.js';
import { hasConversation, hasMessage, unansweredSince } from './database.js';
import { followServer } from './feed.js';
import { loadNote, saveNote } from './notes.js';
import { type Reading, readScreen } from './screen.js';
import { judge } from './state.js';
import { commandOf, pasteOf, shows } from './typing.js';

/** The terminal UI misses a request to switch that comes before it has subscribed, so it is asked again. */
const SELECT = { tries: 10, everyMs: 1500 };
const LOOK_UP_DEADLINE_MS = 3000;
const INTERRUPT_DEADLINE_MS = 5000;
const TAKEN_KEPT = 100;

function modelRef(name: string) {
  const [providerID = '', ...rest] = name.split('/');
  return { providerID, modelID: rest.join('/') };
}

function imagePart(path: string) {
  const mime = `image/${extname(path).slice(1).replace('jpg', 'jpeg')}`;
  return { type: 'file', mime, filename: basename(path), url: pathToFileURL(path).href };
}

/** A server that does not answer holds up the first look for this long. */
const CATCH_UP_DEADLINE_MS = 2000;

export class OpenCodeDriver implements Driver {
  private readonly disposal = new AbortController();
  private readonly api: Api;
  private readonly chain: Chain;
  readonly caughtUp: Promise<void> | undefined;
  private activity: Activity | undefined;
  private changedAt = 0;
  /** No turn that began before this can still be running. */
  private settledAt: number;
  private reading: Reading = { working: false };
  private observation: Observation | undefined;
  private forking = false;

  constructor(
    private readonly launch: Launch,
    private readonly seat: Seat,
  ) {
    const { signal } = this.disposal;
    this.api = new Api(loadNote(launch.dir, 'endpoint'), signal);
    this.chain = new Chain(launch);
    this.settledAt = loadNote(launch.dir, 'began')?.at ?? 0;
    if (!seat.pane) return;
    this.caughtUp = new Promise((resolve) => {
      setTimeout(resolve, CATCH_UP_DEADLINE_MS).unref();
      void followServer(this.api, signal, (activity, event) => resolve(this.hear(activity, event))).then(resolve);
    });
  }

  private hear(activity: Activity | undefined, event: ServerEvent = {}): void {
    const changed = activity !== this.activity;
    if (changed && this.activity) this.changedAt = Date.now();
    this.activity = activity;
    const { sessionID, status } = event.properties ?? {};
    if (status?.type === 'idle' && sessionID === this.chain.current) this.settledAt = Date.now();
    this.chain.hear(event);
    this.followModel(event);
    // An event comes after its commit, which a watch on the database can come before.
    if (changed || event.type === 'message.updated' || event.type === 'message.part.updated') this.seat.changed();
  }

  /** A person who prompts with another model has switched to it. */
  private followModel({ type, properties: { sessionID, info } = {} }: ServerEvent): void {
    if (type !== 'message.updated' || info?.role !== 'user' || !info.model || sessionID !== this.chain.current) return;
    const known = loadNote(this.launch.dir, 'model');
    const [name, at] = [`${info.model.providerID}/${info.model.modelID}`, info.time?.created ?? 0];
    if (known && at > known.at && name !== known.name) saveNote(this.launch.dir, 'model', { name, at, inPane: true });
  }

  opened(): { id: string; began: boolean }[] {
    return this.chain.opened;
  }

  observe(screen: Screen, ready: boolean): Observation {
    const { opening } = this.launch;
    const { activity, changedAt } = this;
    const reading = readScreen(screen);
    this.reading = reading;
    if (ready) this.chain.see(reading.page, screen.title);
    else if (opening.kind === 'fork' && activity && reading.page && !this.forking) {
      this.forking = true;
      // If it fails, the launch stays on the home screen and runs into its deadline.
      this.fork(opening.from).catch(() => undefined);
    }
    const promptedAt = this.promptedAt();
    this.observation = judge({
      activity,
      changedAt,
      promptedAt,
      reading,
      ready,
      continues: opening.kind !== 'fresh',
      now: Date.now(),
    });
    return this.observation;
  }

  private promptedAt(): number | undefined {
    const { current, database } = this.chain;
    const at = current && !this.activity?.busy.length ? unansweredSince(database, current) : undefined;
    return at !== undefined && at > this.settledAt ? at : undefined;
  }

  private async fork(from: string): Promise<void> {
    const id = this.chain.current ?? (await this.api.call<{ id: string }>(`/session/${from}/fork`, {})).id;
    await this.select(this.chain.moveTo(id, true));
  }

  private async select(sessionID: string): Promise<void> {
    for (let n = 0; n < SELECT.tries; n++) {
      await this.api.call('/tui/select-session', { sessionID });
      if (await this.seat.until(() => this.reading.page === 'conversation', SELECT.everyMs)) return;
    }
    throw new Error('The pane does not show the conversation.');
  }

  prepare(prompt: Prompt, discard: boolean): Handover {
    const { draft = '', mode = '' } = this.reading.composer ?? {};
    if (prompt.command) return commandOf(prompt.text, draft, discard);
    const messageId = mintId('msg');
    const fallback = loadNote(this.launch.dir, 'model')?.inPane === false ? undefined : pasteOf(prompt, draft);
    return { kind: 'api', messageId, deliver: () => this.deliver(prompt, messageId, mode), fallback };
  }

  /** The agent that the composer names. Left out, the server would use its default even while the pane says Plan. */
  private async agentIn(mode: string): Promise<string | undefined> {
    const names = (await this.api.call<{ name: string }[]>('/agent')).map(({ name }) => name);
    return names.filter((name) => mode.toLowerCase().startsWith(`${name.toLowerCase()} `)).sort((a, b) => b.length - a.length)[0];
  }

  /** Puts the session's conversation on screen, creating it if this is its first prompt. */
  private async show(): Promise<string> {
    const id = this.chain.current ?? this.chain.begin();
    if (!hasConversation(this.chain.database, id)) await this.api.call('/api/session', { id });
    await this.select(id);
    return id;
  }

  private async deliver({ text, images }: Prompt, messageID: string, mode: string): ReturnType<ApiCall['deliver']> {
    const { dir } = this.launch;
    const [agent, id] = await Promise.all([this.agentIn(mode), this.show()]).catch(() => []);
    // The pane may show another conversation.
    if (!id) return 'withheld';
    const model = loadNote(dir, 'model');
    const parts = [{ type: 'text', text }, ...images.map(imagePart)];
    try {
      await this.api.call(`/session/${id}/prompt_async`, { messageID, agent, model: model && modelRef(model.name), parts });
    } catch (error) {
      const turnedAway = error instanceof StatusError && error.status >= 400 && error.status < 500;
      return turnedAway || systemCode(error) === 'ECONNREFUSED' ? 'refused' : 'unknown';
    }
    saveNote(dir, 'taken', [...(loadNote(dir, 'taken') ?? []), messageID].slice(-TAKEN_KEPT));
    return 'taken';
  }

  async lookUp(messageId: string): Promise<'present' | 'absent' | undefined> {
    const { current, database } = this.chain;
    // A conversation is noted before any prompt goes to it.
    if (!current) return 'absent';
    try {
      // A prompt is acknowledged before it is stored, and waits in between for the providers to load. So does this.
      await this.api.call('/config/providers', undefined, LOOK_UP_DEADLINE_MS);
      await this.api.call(`/session/${current}/message/${messageId}`, undefined, LOOK_UP_DEADLINE_MS);
      return 'present';
    } catch (error) {
      if (!isMissing(error)) return undefined;
      // The pane may have moved to another conversation since.
      if (hasMessage(database, messageId)) return 'present';
      return loadNote(this.launch.dir, 'taken')?.includes(messageId) ? undefined : 'absent';
    }
  }

  shows(prompt: Prompt): boolean {
    return shows(prompt, this.reading.composer?.draft ?? '');
  }

  async switchModel(name: string): Promise<void> {
    const { providers } = await this.api.call<{ providers: { id: string; models: object }[] }>('/config/providers');
    const known = providers.flatMap(({ id, models }) => Object.keys(models).map((model) => `${id}/${model}`));
    // The server would store a prompt for any name, and only then fail.
    if (!known.includes(name)) throw new Error(`OpenCode has no model "${name}". List them with \`opencode models\`.`);
    saveNote(this.launch.dir, 'model', { name, at: Date.now(), inPane: false });
  }

  async answer(answer: Answer): Promise<void> {
    const answeredInPane = () => new SignalboxError('stale-dialog', 'The dialog was answered in the pane just now.');
    const ask = this.activity?.asks.find(({ id }) => id === this.observation?.dialog?.identity);
    if (!ask) throw answeredInPane();
    const { path, body } = replyOf(ask, answer);
    await this.api.call(path, body).catch((error: Error) => {
      throw isMissing(error)
        ? answeredInPane()
        : new SignalboxError('not-confirmed', error.message, 'Attach, and answer it there.');
    });
  }

  async interrupt(): Promise<void> {
    const { busy = [], asks = [] } = this.activity ?? {};
    const aborts = busy.map((id) => ({ path: `/session/${id}/abort`, body: {} }));
    // An abort leaves its dialog on screen. Whether all this worked shows in the state.
    for (const { path, body } of [...aborts, ...asks.map((ask) => replyOf(ask, { kind: 'dismiss' }))])
      await this.api.call(path, body).catch(() => undefined);
    await this.seat.until(() => this.observation?.state === 'idle', INTERRUPT_DEADLINE_MS);
  }

  dispose(): void {
    this.disposal.abort();
  }
}
