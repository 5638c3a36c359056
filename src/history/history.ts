// Every stored conversation of every tool on this host: found, read, counted and deleted.
// The reading happens in a process of its own, so it never delays a send.
import { existsSync, realpathSync } from 'node:fs';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { SignalboxError } from '../protocol/errors.js';
import { LOCAL_HOST } from '../protocol/keys.js';
import { PAGE_ROWS } from '../protocol/methods/history.js';
import type { Params, Result } from '../protocol/methods.js';
import type { HistoryPage, HistoryRow, IndexStatus, Usage } from '../protocol/types.js';
import type { Cursor } from '../tools/archive.js';
import { erase, erasureMode, obstacleTo, SHARES_A_PAST, sourcesOf } from '../tools/erase.js';
import { parseObject } from '../tools/files.js';
import { archiveOf, envForStore, TOOLS, toolNamed } from '../tools/index.js';
import type { Prices } from '../tools/prices.js';
import { runningNow } from '../tools/processes.js';
import type { Env, Place, Running } from '../tools/tool.js';
import type { Root } from './indexer.js';
import type { Filter, Found, Paging } from './queries.js';
import { Worker } from './worker.js';

export interface Stored extends Root {
  conversationId: string;
}

export interface HistoryContext {
  path: string;
  hostEnv: Env;
  /** The environments that may move a tool's store, and the config folders that are named outright. */
  places(): { envs: Env[]; roots: Root[] };
  prices(): Prices;
  /** The address of the session that is in a conversation, and what forbids deleting it. */
  useOf(conversation: Stored & { forks: string[] }): { session: string | null; refusal: SignalboxError | undefined };
  onErased(conversationId: string): Promise<void>;
}

type Query<M extends 'history.list' | 'history.search' | 'history.usage'> = Omit<Params<M>, 'host' | 'caller'>;

const TITLE_CHARACTERS = 80;
/** Each row looks at a few files. A long page pauses this often, so that it delays no send. */
const ROWS_AT_ONCE = 50;
const WHOLE_INDEX_MS = 2 ** 31 - 1;

function filterOf({ tool, cwd, since, until }: Query<'history.list'>): Filter {
  return {
    tool: tool && toolNamed(tool).name,
    cwd,
    since: since ? Date.parse(since) : undefined,
    until: until ? Date.parse(until) : undefined,
  };
}

export class History {
  private readonly worker: Worker;
  /** Once known, a root stays known until the daemon stops. */
  private readonly roots = new Map<string, Root>();

  constructor(private readonly context: HistoryContext) {
    this.worker = new Worker(context.path);
  }

  close(): void {
    this.worker.close();
  }

  /** Takes in the stores that an environment names, such as a caller's. */
  learn(env: Env | undefined): void {
    for (const { name, conversations, configDir } of TOOLS) {
      if (!env || !conversations) continue;
      for (const root of [configDir(env), conversations.archive.fileIn?.(env)]) this.addRoot(name, root);
    }
  }

  private addRoot(tool: string, path: string | null | undefined): void {
    if (!path?.startsWith('/') || this.roots.has(`${tool} ${path}`) || !existsSync(path)) return;
    this.roots.set(`${tool} ${path}`, { tool, dir: realpathSync(path) });
  }

  private scope() {
    const { envs, roots } = this.context.places();
    for (const env of envs) this.learn(env);
    for (const { tool, dir } of roots) this.addRoot(tool, toolNamed(tool).conversations && dir);
    return { roots: [...new Map([...this.roots.values()].map((root) => [`${root.tool} ${root.dir}`, root])).values()] };
  }

  private placeOf({ tool, root, cwd }: Found): Place {
    return { configDir: root, cwd: cwd ?? '/', env: () => envForStore(toolNamed(tool), root, this.context.hostEnv) };
  }

  /** The session in a conversation, how it would be deleted, and why it may not be now. */
  private standing(found: Found, running = runningNow) {
    const { tool, root, conversationId, path, forks } = found;
    const { conversations } = toolNamed(tool);
    const use = this.context.useOf({ tool, dir: root, conversationId, forks });
    const place = this.placeOf(found);
    const belongings = archiveOf(tool).belongings({ ...found, title: undefined, bornAt: 0, grows: true, aside: false }, place);
    const [pid] = conversations?.holders(place, conversationId, running) ?? [];
    const live = pid
      ? new SignalboxError('conversation-in-use', `The conversation is open in process ${pid}.`, 'End that first.')
      : undefined;
    const refusal = use.refusal ?? live ?? obstacleTo(belongings, path, root, place);
    return { session: use.session, mode: erasureMode(belongings, this.context.hostEnv), refusal };
  }

  private rowOf(found: Found, running = runningNow): HistoryRow {
    const { ref, tool, conversationId, title, opening, cwd, startedAt, updatedAt, snippet, highlights } = found;
    const { session, mode, refusal } = this.standing(found, running);
    const words = [...(title ?? opening ?? '').replace(/\s+/g, ' ')];
    return {
      ...{ ref: `${ref}@${LOCAL_HOST}`, host: LOCAL_HOST, tool, conversationId },
      title: words.slice(0, TITLE_CHARACTERS).join('') + (words.length > TITLE_CHARACTERS ? '…' : ''),
      ...{
        cwd,
        startedAt: new Date(startedAt ?? updatedAt ?? 0).toISOString(),
        updatedAt: new Date(updatedAt ?? 0).toISOString(),
      },
      ...{ snippet, highlights, session },
      deletion: { mode, refused: refusal?.toJSON() ?? null },
    };
  }

  /** One row more than the page is asked for, to learn whether there is a next. */
  private async page(
    { limit = PAGE_ROWS.usual, offset = 0 },
    ask: (paging: Paging) => Promise<{ result: Found[]; index: IndexStatus }>,
  ): Promise<HistoryPage> {
    const { result, index } = await ask({ limit: limit + 1, offset });
    let running: Running[] | undefined;
    const runningOnce = () => {
      running ??= runningNow();
      return running;
    };
    const rows: HistoryRow[] = [];
    for (const found of result.slice(0, limit)) {
      if (rows.push(this.rowOf(found, runningOnce)) % ROWS_AT_ONCE === 0) await yieldTurn();
    }
    return {
      rows,
      next: result.length > limit ? offset + limit : null,
      index,
      hostErrors: [],
    };
  }

  async index(waitMs = WHOLE_INDEX_MS): Promise<IndexStatus> {
    return (await this.worker.ask({ ...this.scope(), rescan: 'if-idle', waitMs }, 'status')).index;
  }

  list(query: Query<'history.list'>): Promise<HistoryPage> {
    return this.page(query, (paging) => this.worker.ask(this.scope(), 'list', filterOf(query), paging));
  }

  search(query: Query<'history.search'>): Promise<HistoryPage> {
    return this.page(query, (paging) =>
      this.worker.ask(this.scope(), 'search', query.query, query.order ?? 'best', filterOf(query), paging),
    );
  }

  async usage(query: Query<'history.usage'>): Promise<Usage> {
    const { by = 'day', timeZone } = query;
    const { result, index } = await this.worker.ask(this.scope(), 'usage', by, filterOf(query), timeZone, this.context.prices());
    return { ...result, index, hostErrors: [] };
  }

  /** The conversation that a ref names, or a conversation's id if only one has it. */
  async find(ref: string): Promise<Found> {
    let { result } = await this.worker.ask(this.scope(), 'lookUp', ref);
    if (!result.length)
      ({ result } = await this.worker.ask({ ...this.scope(), rescan: 'if-idle', waitMs: WHOLE_INDEX_MS }, 'lookUp', ref));
    const [found, ...others] = result;
    if (found && !others.length) return found;
    const hint = found
      ? `Name one by its ref: ${result.map((row) => row.ref).join(', ')}.`
      : 'List them with `signalbox history ls`.';
    throw new SignalboxError('conversation-not-found', `${found ? 'More than one' : 'No'} stored conversation is ${ref}.`, hint);
  }

  async get(ref: string, cursor: string | undefined): Promise<Result<'history.get'>> {
    const from = cursor === undefined ? undefined : parseObject<Cursor>(Buffer.from(cursor, 'base64url').toString());
    if (cursor !== undefined && !(Number.isSafeInteger(from?.position) && Number(from?.position) >= 0)) {
      throw new SignalboxError('invalid-params', 'The cursor is not one that history.get gave.');
    }
    const found = await this.find(ref);
    const { messages, next } = (await this.worker.ask(this.scope(), 'read', found, from)).result;
    return { row: this.rowOf(found), messages, next: next ? Buffer.from(JSON.stringify(next)).toString('base64url') : null };
  }

  /** The stored conversations that name this one as their parent. */
  async forksOf(conversationId: string): Promise<string[]> {
    await this.index();
    return (await this.worker.ask(this.scope(), 'lookUp', conversationId)).result.flatMap(({ forks }) => forks);
  }

  async delete(ref: string): Promise<Result<'history.delete'>> {
    // A fork that the index has not read yet could depend on it.
    await this.index();
    const found = await this.find(ref);
    const { tool, conversationId, path, copies } = found;
    const place = this.placeOf(found);
    const source = sourcesOf(archiveOf(tool), place, conversationId).find((candidate) => candidate.path === path);
    if (!source) throw new SignalboxError('conversation-not-found', `${ref} is no longer stored.`);
    const { refusal } = this.standing(found);
    if (refusal) throw refusal;
    const { mode, stayed } = await erase(archiveOf(tool), place, source, this.context.hostEnv);
    await this.forget(conversationId);
    const inForks = copies.map((copy) => ({ path: copy, why: SHARES_A_PAST }));
    return { ref: `${found.ref}@${LOCAL_HOST}`, conversationId, mode, stayed: [...stayed, ...inForks] };
  }

  /**
   * After a conversation's files have gone. The index reads in steps between requests, and lists the stores again for this
   * one, so whatever a running scan had read or queued of the conversation is dropped.
   */
  async forget(conversationId: string): Promise<void> {
    await this.context.onErased(conversationId);
    if (existsSync(this.context.path)) await this.worker.ask({ ...this.scope(), rescan: 'now', waitMs: 0 }, 'scrub');
  }
}
