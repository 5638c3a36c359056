// Stored conversations: finding, reading, counting and deleting them.
import * as z from 'zod';
import { errorData, hostErrors, method, milliseconds, moment, oneOf, placed, word } from '../schema.js';

export const message = z
  .object({
    conversationId: z.string(),
    at: z.string(),
    role: oneOf<'user' | 'assistant' | 'tool' | 'system'>(),
    kind: z.enum(['prompt', 'reply', 'call', 'result', 'command', 'note']).catch('note'),
    text: z.string(),
  })
  .describe('Message');
export type Message = z.infer<typeof message>;

const reasonedPaths = z.array(z.object({ path: z.string(), why: z.string() }));

export const erasure = z.object({
  mode: z.enum(['trash', 'permanent']),
  /** Copies of its text that had to stay. */
  stayed: reasonedPaths,
});
export type Erasure = z.infer<typeof erasure>;

export const historyRow = z.object({
  /** Opaque. It names the host, its pairing, the tool and the conversation. */
  ref: placed.ref,
  host: placed.host,
  tool: z.string(),
  conversationId: z.string(),
  title: z.string(),
  cwd: z.string().nullable(),
  startedAt: z.string(),
  updatedAt: z.string(),
  snippet: z.string(),
  /** Where the query's words stand in the snippet, as [start, end) in UTF-16 units. */
  highlights: z.array(z.tuple([z.number(), z.number()])),
  /** The address of the session that is in this conversation. */
  session: placed.address.nullable(),
  /** What deleting it would do, and why that is refused now, if it is. */
  deletion: z.object({ mode: erasure.shape.mode, refused: errorData.nullable() }),
});
export type HistoryRow = z.infer<typeof historyRow>;

const index = z
  .object({
    /** False while there is more to read, so that results may be missing. */
    complete: z.boolean(),
    bytesRead: z.number(),
    bytesTotal: z.number(),
    conversations: z.number(),
    /** Damaged or overlong lines, and the files and folders that could not be read. */
    skipped: z.object({ lines: z.number(), paths: reasonedPaths }),
  })
  .describe('IndexStatus');
export type IndexStatus = z.infer<typeof index>;

const page = z
  .object({
    rows: z.array(historyRow),
    /** The `offset` of the next page. */
    next: z.number().nullable(),
    index,
    hostErrors,
  })
  .describe('HistoryPage');
export type HistoryPage = z.infer<typeof page>;

const tokens = z.object({ input: z.number(), output: z.number(), cacheWrite: z.number(), cacheRead: z.number() });
export type Tokens = z.infer<typeof tokens>;

const spend = tokens.extend({
  /** Null if any of its models has no price. `knownCostUsd` is then the cost of the others. */
  costUsd: z.number().nullable(),
  knownCostUsd: z.number(),
});
export type Spend = z.infer<typeof spend>;

const usage = z
  .object({
    totals: spend,
    rows: z.array(spend.extend({ key: z.string(), title: z.string().exactOptional() })),
    unpricedModels: z.array(z.string()),
    pricesAsOf: z.string(),
    index,
    hostErrors,
  })
  .describe('Usage');
export type Usage = z.infer<typeof usage>;

const filter = { tool: word.optional(), cwd: word.optional(), since: moment.optional(), until: moment.optional() };
export const PAGE_ROWS = { usual: 20, most: 100_000 };
const paging = { limit: z.int().min(1).max(PAGE_ROWS.most).optional(), offset: z.int().min(0).optional() };

export const historyMethods = {
  'history.index': method(
    'Bring the index up to date, waiting at most `timeoutMs` for that',
    { timeoutMs: milliseconds.optional() },
    index.extend({ hostErrors: hostErrors.exactOptional() }).describe('IndexStatus'),
  ),
  'history.list': method('Stored conversations of every tool, newest first', { ...filter, ...paging }, page),
  'history.search': method(
    'The conversations that hold every word and quoted phrase of a query',
    { query: z.string().max(2000), order: z.enum(['best', 'newest']).optional(), ...filter, ...paging },
    page,
  ),
  'history.get': method(
    "One page of a conversation's messages; `next` is the `cursor` of the next",
    { ref: word, cursor: word.optional() },
    z.object({ row: historyRow, messages: z.array(message), next: z.string().nullable() }).describe('Conversation'),
  ),
  'history.delete': method(
    'Delete all that belongs to a conversation',
    { ref: word },
    erasure.extend({ ref: placed.ref, conversationId: z.string() }).describe('Erased'),
  ),
  'history.usage': method(
    'Tokens and cost, with each model call counted once',
    { by: z.enum(['day', 'tool', 'model', 'project', 'session']).optional(), timeZone: word.optional(), ...filter },
    usage,
  ),
};
