// The method table. It gives the daemon its validation, the client its types, and the docs their reference.
import * as z from 'zod';
import type { Results } from './types.js';

const word = z.string().regex(/^[^\0]+$/, 'must not be empty or hold a NUL');
const line = z.string().regex(/^\P{Cc}*$/u, 'must be one line of text');
const sendId = line.min(1).max(200);
/** The longest that a timer can hold: just under 25 days. */
const milliseconds = z
  .number()
  .positive()
  .max(2 ** 31 - 1);
/** A role travels as one argument of the tool, and Linux limits an argument to 128 kB. */
const role = word.max(32_000);
const value = z.string().regex(/^[^\0]*$/, 'must not hold a NUL');

/** What a local client says of itself. It is honoured on the Unix socket only. */
export const caller = z.object({
  cwd: word.optional(),
  env: z.record(z.string(), value).optional(),
  session: z.string().optional(),
});
export type Caller = z.infer<typeof caller>;

export const launchFlags = {
  tool: word.optional(),
  model: line.min(1).optional(),
  role: role.optional(),
  cwd: word.optional(),
  env: z.record(z.string().regex(/^[A-Za-z_]\w*$/), value).optional(),
  args: z.array(value).optional(),
  trust: z.boolean().optional(),
};
export type LaunchFlags = z.infer<z.ZodObject<typeof launchFlags>>;

const agent = { agentId: z.string().optional() };
const keyed = { key: z.string(), ...agent };

const moment = z.iso.datetime({ offset: true });
const historyFilter = { tool: word.optional(), cwd: word.optional(), since: moment.optional(), until: moment.optional() };
const paging = { limit: z.int().min(1).max(100_000).optional(), offset: z.int().min(0).optional() };

/** Unknown parameters are refused: ignoring a condition such as `ifRole` would be worse than failing. */
function method<Shape extends z.ZodRawShape, Returns extends keyof Results>(summary: string, shape: Shape, returns: Returns) {
  return { summary, returns, params: z.strictObject({ ...shape, host: z.string().optional(), caller: caller.optional() }) };
}

export const methods = {
  hello: method("The host's id, version and methods", {}, 'Hello'),
  'daemon.status': method('Where the daemon listens', {}, 'DaemonStatus'),
  'daemon.stop': method('Stop the daemon; sessions run on', {}, 'DaemonStatus'),
  'agents.list': method('The agents of the config in force', {}, 'Agent[]'),
  'sessions.create': method(
    'Launch a session, join an identical launch, fork one (`parentKey`) or resume a stored conversation (`ref`). Returns once past `starting`',
    { ...keyed, key: z.string().optional(), parentKey: z.string().optional(), ref: word.optional(), ...launchFlags },
    'Session',
  ),
  'sessions.list': method("All sessions, or one agent's", agent, 'Session[]'),
  'sessions.get': method('One session', keyed, 'Session'),
  'sessions.explain': method("The evidence behind a session's state", keyed, 'Explanation'),
  'sessions.patch': method(
    'Set the label (null or empty clears it), or rename to `newKey`',
    { ...keyed, label: line.max(200).nullable().optional(), newKey: z.string().optional() },
    'Session',
  ),
  'sessions.restart': method('Relaunch into the same conversation', { ...keyed, model: launchFlags.model }, 'Session'),
  'sessions.reset': method('Relaunch into a new conversation', keyed, 'Session'),
  'sessions.stop': method('End the tool and keep the record', keyed, 'Session'),
  'sessions.delete': method(
    'End the tool and remove the record. With `ifId`, only if the key still names that session',
    { ...keyed, deleteTranscript: z.boolean().optional(), ifId: z.string().optional() },
    'Deletion',
  ),
  'chat.send': method(
    'Store a prompt and deliver it once. Returns when it has settled, or has to wait',
    {
      ...keyed,
      id: sendId.optional(),
      text: z.string(),
      now: z.boolean().optional(),
      steer: z.boolean().optional(),
      command: z.boolean().optional(),
      images: z
        .array(z.strictObject({ name: line.optional(), data: z.string() }))
        .max(20)
        .optional(),
      ifRole: role.optional(),
      model: launchFlags.model,
      expiresMs: milliseconds.optional(),
    },
    'Receipt',
  ),
  'chat.wait': method(
    "Wait for the end of one send's turn, or for an idle session with an empty outbox. Stops at a dialog",
    { ...keyed, sendId: sendId.optional(), timeoutMs: milliseconds.optional() },
    'Waited',
  ),
  'chat.receipt': method('One receipt', { id: sendId }, 'Receipt'),
  'chat.receipts': method(
    "A session's latest receipts, oldest first",
    { ...keyed, limit: z.int().positive().optional() },
    'Receipt[]',
  ),
  'chat.cancel': method('Take a send off the queue', { id: sendId }, 'Receipt'),
  'chat.interrupt': method('End the running turn', { ...keyed, keepQueue: z.boolean().optional() }, 'Session'),
  'chat.history': method(
    'The current conversation, or with `all` the earlier ones too',
    { ...keyed, all: z.boolean().optional(), limit: z.int().positive().optional() },
    'Message[]',
  ),
  'dialogs.respond': method(
    'Answer a dialog, and return once it has closed',
    {
      ...keyed,
      dialogId: z.string(),
      decision: z.enum(['allow', 'deny']).optional(),
      options: z.array(z.string()).optional(),
      texts: z.array(z.string()).optional(),
    },
    'Session',
  ),
  'history.index': method(
    'Bring the index up to date, waiting at most `timeoutMs` for that',
    { timeoutMs: milliseconds.optional() },
    'IndexStatus',
  ),
  'history.list': method('Stored conversations of every tool, newest first', { ...historyFilter, ...paging }, 'HistoryPage'),
  'history.search': method(
    'The conversations that hold every word and quoted phrase of a query',
    { query: z.string().max(2000), order: z.enum(['best', 'newest']).optional(), ...historyFilter, ...paging },
    'HistoryPage',
  ),
  'history.get': method(
    "One page of a conversation's messages; `next` is the `cursor` of the next",
    { ref: word, cursor: word.optional() },
    'Conversation',
  ),
  'history.delete': method('Delete all that belongs to a conversation', { ref: word }, 'Erased'),
  'history.usage': method(
    'Tokens and cost, with each model call counted once',
    { by: z.enum(['day', 'tool', 'model', 'project', 'session']).optional(), timeZone: word.optional(), ...historyFilter },
    'Usage',
  ),
  'terminal.peek': method('What the pane shows', keyed, 'Screen'),
  'events.subscribe': method('A snapshot, then `event` notifications on this connection', {}, 'Snapshot'),
};

export type Method = keyof typeof methods;
export type Params<M extends Method> = z.input<(typeof methods)[M]['params']>;
export type Result<M extends Method> = Results[(typeof methods)[M]['returns']];
