// What the index's own process does for the daemon.
import { existsSync } from 'node:fs';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { SignalboxError } from '../protocol/errors.js';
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
    const page = archiveOf(tool).read(source, cursor, { whole: true });
    for (const message of page.facts.filter(isEntry).flatMap((entry) => messageOf(conversationId, entry))) {
      messages.push(message);
      units += message.text.length;
    }
    cursor = page.cursor;
    if (!page.more || units > PAGE_UNITS) return { messages, next: page.more ? cursor : undefined };
  }
}

const operations = (catalog: Catalog, { store } = catalog) => ({
  status: () => null,
  scrub: () => catalog.scrub(),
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

/** An open index. `work` settles when it has caught up. */
interface Open {
  catalog: Catalog;
  indexer: Indexer;
  work?: Promise<void> | undefined;
  behindSince: number;
}

export class Service {
  private open: Open | undefined;

  constructor(private readonly path: string) {}

  get busy(): boolean {
    return this.open?.work !== undefined;
  }

  /** What was not committed is dropped, and with it all that the indexer remembers. */
  close(): void {
    this.open?.indexer.close();
    this.open?.catalog.store.close({ checkpoint: false });
    this.open = undefined;
  }

  private async catchUp(open: Open): Promise<void> {
    open.behindSince = Date.now();
    try {
      for (await yieldTurn(); open === this.open && open.indexer.busy; await yieldTurn()) open.indexer.step();
    } catch (error) {
      this.fail(error);
      throw error;
    } finally {
      open.work = undefined;
    }
  }

  private fail(error: unknown): void {
    this.close();
    if (isDamage(error)) deleteCache(this.path);
  }

  private guarded<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      // A refusal says nothing against the index, and must not drop a scan.
      if (!(error instanceof SignalboxError)) this.fail(error);
      throw error;
    }
  }

  private async attempt(request: Request): Promise<{ result: unknown; index: IndexStatus }> {
    const { name, args, roots, rescan, waitMs } = request;
    if (!existsSync(this.path)) this.close();
    if (!this.open) {
      const catalog = new Catalog(this.path);
      this.open = { catalog, indexer: new Indexer(catalog), behindSince: 0 };
    }
    const { open } = this;
    const { catalog, indexer } = open;
    this.guarded(() => indexer.refresh(roots, rescan === 'now' || (rescan === 'if-idle' && !indexer.busy)));
    if (indexer.busy) {
      open.work ??= this.catchUp(open);
      await new Promise((resolve, reject) => {
        const timer = setTimeout(resolve, waitMs ?? open.behindSince + CATCH_UP_MS - Date.now());
        open.work?.then(resolve, reject).finally(() => clearTimeout(timer));
      });
    }
    if (open !== this.open) return this.attempt(request);
    const operation = operations(catalog)[name] as (...given: unknown[]) => unknown;
    return this.guarded(() => ({ result: operation(...args), index: indexer.status }));
  }

  /** An index that turns out to be damaged has been deleted by then. It is made again, as is one that was deleted in use. */
  serve(request: Request): Promise<{ result: unknown; index: IndexStatus }> {
    return this.attempt(request).catch((error) =>
      isDamage(error) || !existsSync(this.path) ? this.attempt(request) : Promise.reject(error),
    );
  }
}
