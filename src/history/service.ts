// What the index's own process does for the daemon.
import { existsSync } from 'node:fs';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import type { IndexStatus, Message } from '../protocol/types.js';
import { deleteCache, isDamage } from '../store/store.js';
import { type Cursor, isEntry } from '../tools/archive.js';
import { archiveOf } from '../tools/index.js';
import { messageOf } from '../tools/messages.js';
import type { Prices } from '../tools/prices.js';
import { Catalog, type Indexed } from './catalog.js';
import { Indexer, type Root } from './indexer.js';
import { type Filter, list, lookUp, type Paging, search } from './queries.js';
import { type Grouping, usage } from './usage.js';

/** A query waits this long for the index to catch up, counted from when it fell behind. Then it answers with what there is. */
const CATCH_UP_MS = 1500;
const PAGE_UNITS = 1_000_000;

function readMessages({ tool, path, conversationId, size, modifiedAt, grows }: Indexed, from: Cursor | undefined) {
  const source = { path, conversationId, size, modifiedAt, bornAt: 0, grows: Boolean(grows) };
  const messages: Message[] = [];
  for (let [cursor, units] = [from, 0]; ; ) {
    const page = archiveOf(tool).read(source, cursor, { withOutput: true });
    for (const message of page.facts.filter(isEntry).flatMap((entry) => messageOf(conversationId, entry))) {
      messages.push(message);
      units += message.text.length;
    }
    cursor = page.cursor;
    if (!page.more || units > PAGE_UNITS) return { messages, next: page.more ? cursor : undefined };
  }
}

const operations = ({ store }: Catalog) => ({
  status: () => null,
  list: (filter: Filter, paging: Paging) => list(store, filter, paging),
  search: (query: string, order: 'best' | 'newest', filter: Filter, paging: Paging) =>
    search(store, query, order, filter, paging),
  usage: (by: Grouping, filter: Filter, timeZone: string | undefined, prices: Prices) =>
    usage(store, by, filter, timeZone, prices),
  lookUp: (ref: string) => lookUp(store, ref),
  read: readMessages,
});

export type Operations = ReturnType<typeof operations>;

export interface Request {
  name: keyof Operations;
  args: unknown[];
  roots: Root[];
  /** List the stores however recently that was done: `now`, or unless the last list is still being read. */
  rescan?: 'now' | 'if-idle' | undefined;
  /** How long to wait for a complete index, in place of the usual moment. */
  waitMs?: number | undefined;
}

export class Service {
  private parts: { catalog: Catalog; indexer: Indexer } | undefined;
  /** Settles when the index has caught up. */
  private work: Promise<void> | undefined;
  private behindSince = 0;

  constructor(private readonly path: string) {}

  get busy(): boolean {
    return this.work !== undefined;
  }

  close(checkpoint = true): void {
    this.parts?.indexer.close();
    this.parts?.catalog.store.close({ checkpoint });
    this.parts = undefined;
  }

  private async catchUp(indexer: Indexer): Promise<void> {
    this.behindSince = Date.now();
    try {
      for (await yieldTurn(); indexer === this.parts?.indexer && indexer.busy; await yieldTurn()) indexer.step();
    } catch (error) {
      // The step was rolled back, so what the indexer remembers no longer holds.
      this.close(false);
      throw error;
    } finally {
      this.work = undefined;
    }
  }

  private async attempt({ name, args, roots, rescan, waitMs }: Request): Promise<{ result: unknown; index: IndexStatus }> {
    if (!existsSync(this.path)) this.close(false);
    if (!this.parts) {
      const catalog = new Catalog(this.path);
      this.parts = { catalog, indexer: new Indexer(catalog) };
    }
    const { catalog, indexer } = this.parts;
    indexer.refresh(roots, rescan === 'now' || (rescan === 'if-idle' && !indexer.busy));
    if (indexer.busy) {
      this.work ??= this.catchUp(indexer);
      const { work } = this;
      await new Promise((resolve, reject) => {
        const timer = setTimeout(resolve, waitMs ?? this.behindSince + CATCH_UP_MS - Date.now());
        work.then(resolve, reject).finally(() => clearTimeout(timer));
      });
    }
    if (catalog !== this.parts?.catalog) return this.attempt({ name, args, roots, rescan, waitMs });
    return { result: (operations(catalog)[name] as (...given: unknown[]) => unknown)(...args), index: indexer.status };
  }

  async serve(request: Request): Promise<{ result: unknown; index: IndexStatus }> {
    try {
      return await this.attempt(request);
    } catch (error) {
      if (!isDamage(error)) throw error;
      this.close(false);
      deleteCache(this.path);
      return this.attempt(request);
    }
  }
}
