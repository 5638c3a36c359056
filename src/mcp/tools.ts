// What an agent can do over MCP. Each is an ordinary caller of the client, so the daemon's checks hold for it.
import * as z from 'zod';
import type { Client } from '../client/client.js';
import { refuseOwnSession } from '../client/own.js';
import { asSignalboxError } from '../protocol/errors.js';
import type { Environment } from '../protocol/home.js';
import { resolveKey } from '../protocol/keys.js';
import { sendId } from '../protocol/methods/chat.js';
import { launchFlags } from '../protocol/methods/sessions.js';
import type { Receipt } from '../protocol/types.js';
import { diffView, isSpoken, messagesView, receiptView, sessionView } from './views.js';

export interface Context {
  client: Client;
  env: Environment;
}

export interface McpTool {
  description: string;
  input: z.ZodObject;
  readOnly: boolean;
  run(params: never, context: Context): Promise<object>;
}

function tool<Shape extends z.ZodRawShape>(
  effect: 'reads' | 'acts',
  description: string,
  shape: Shape,
  run: (params: z.output<z.ZodObject<Shape>>, context: Context) => Promise<object>,
): McpTool {
  return { description, input: z.strictObject(shape), readOnly: effect === 'reads', run };
}

/** Several MCP clients give up on a call after 60 s. */
const WAIT_SECONDS = 50;
const MESSAGES_SCANNED = 2000;
const DIFF_FILES = 200;

const key = z.string().describe('A session: a name such as "fix", or an address such as "agent:main:fix@build"');
const host = z.string().optional().describe('Only this host; "local" is this one');
const timeoutSeconds = z.number().positive().max(86_400).default(WAIT_SECONDS).describe('Ends the waiting, never the work');
const limit = z.int().min(1).max(100).default(10);

const target = (typed: string, { env }: Context) => resolveKey(typed, env.SIGNALBOX_AGENT);
const shown = (session: Parameters<typeof sessionView>[0], { env }: Context) => sessionView(session, env.SIGNALBOX_SESSION);

/** When the time runs out, how things stand is the result. */
async function waited(context: Context, where: { key: string }, id: string | undefined, timeoutMs: number) {
  const { client } = context;
  const { session, receipt } = await client.call('chat.wait', { ...where, sendId: id, timeoutMs }).catch(async (cause) => {
    const error = asSignalboxError(cause);
    if (error.code !== 'timeout') throw id === undefined ? error : error.about(id);
    const now = await client.call('sessions.get', where);
    return { session: now, receipt: id === undefined ? null : await client.call('chat.receipt', { id, host: now.host }) };
  });
  if (receipt) return receiptView(receipt);
  const isOver = session.dialog || (session.state === 'idle' && !session.queued);
  return { ...shown(session, context), next: isOver ? null : 'It goes on. Call wait again.' };
}

const isOpen = ({ state }: Receipt) => state !== 'not-sent' && state !== 'indeterminate';

export const TOOLS: Record<string, McpTool> = {
  list_sessions: tool(
    'reads',
    'List the sessions on every host, with their states. `you` marks your own.',
    { host },
    async (params, context) => {
      const { sessions, hostErrors } = await context.client.call('sessions.survey', params);
      return { sessions: sessions.map((session) => shown(session, context)), hostErrors };
    },
  ),

  list_agents: tool(
    'reads',
    'List the agents of a host, which are profiles for sessions (the key "agent:ID:NAME" uses one), and the other hosts.',
    { host },
    async (params, { client }) => ({
      agents: (await client.call('agents.list', params)).map(({ id, tool, model, cwd }) => ({ id, tool, model, cwd })),
      hosts: (await client.call('hosts.list')).map(({ name, label, state }) => ({ name, label, state })),
    }),
  ),

  create_session: tool(
    'acts',
    'Start a coding agent in a session, or join the one with this key. For another host, end the key with @HOST.',
    {
      key,
      tool: launchFlags.tool.describe("The CLI to run; by default the agent's"),
      model: launchFlags.model,
      role: launchFlags.role.describe('Standing instructions'),
      cwd: launchFlags.cwd.describe("The folder; by default the agent's, or yours"),
      worktree: launchFlags.worktree.describe("A branch: work in a git worktree of the folder's repository, made if need be"),
      trust: launchFlags.trust.describe("Answer the tool's folder-trust dialog with yes"),
    },
    async ({ key, ...flags }, context) =>
      shown(await context.client.call('sessions.create', { ...target(key, context), ...flags }), context),
  ),

  send: tool(
    'acts',
    'Send a session a prompt, which arrives once, as a turn of its own, and wait for the reply. A busy session gets it afterwards.',
    {
      key,
      text: z.string(),
      id: sendId.optional().describe('Repeat a call with the same id, and the prompt still arrives once'),
      wait: z.boolean().default(true).describe('With false, return once it is sent or queued'),
      timeoutSeconds,
    },
    async ({ key, text, id = crypto.randomUUID(), wait, timeoutSeconds }, context) => {
      const { client, env } = context;
      const [where, deadline] = [target(key, context), Date.now() + timeoutSeconds * 1000];
      if (wait) await refuseOwnSession(client, env, where);
      const receipt = await client.call('chat.send', { ...where, text, id }, { timeoutMs: timeoutSeconds * 1000 });
      if (!wait || !isOpen(receipt)) return receiptView(receipt);
      return waited(context, { key: receipt.address }, id, Math.max(1, deadline - Date.now()));
    },
  ),

  wait: tool(
    'reads',
    'Wait for the reply to one send or, without sendId, until a session is idle with nothing queued. It stops at a dialog.',
    { key, sendId: sendId.optional(), timeoutSeconds },
    ({ key, sendId, timeoutSeconds }, context) => waited(context, target(key, context), sendId, timeoutSeconds * 1000),
  ),

  read_session: tool(
    'reads',
    "Read a session's latest prompts and replies, oldest first.",
    { key, limit },
    async ({ key, limit }, context) => {
      const messages = await context.client.call('chat.history', { ...target(key, context), limit: MESSAGES_SCANNED });
      return { messages: messagesView(messages.filter(isSpoken).slice(-limit)) };
    },
  ),

  diff: tool(
    'reads',
    "Show a session's changes to files against its base branch, untracked files included.",
    { key, paths: z.array(z.string()).optional().describe('Only these files or folders, from the top of the checkout') },
    async ({ key, paths }, context) =>
      diffView(await context.client.call('worktrees.diff', { ...target(key, context), paths }), DIFF_FILES),
  ),

  respond: tool(
    'acts',
    "Answer another session's dialog. From inside a session this is refused, unless the user's config allows it.",
    {
      key,
      dialogId: z.string(),
      decision: z.enum(['allow', 'deny']).optional(),
      options: z.array(z.string()).optional().describe('The ids of the chosen options'),
      texts: z.array(z.string()).optional().describe('Answers in words'),
    },
    async ({ key, ...answer }, context) =>
      shown(await context.client.call('dialogs.respond', { ...target(key, context), ...answer }), context),
  ),

  stop_session: tool('acts', "End a session's tool. Its conversation and files stay.", { key }, async ({ key }, context) =>
    shown(await context.client.call('sessions.stop', target(key, context)), context),
  ),

  search_history: tool(
    'reads',
    'Search the stored conversations of every tool on every host, for all of the words and "quoted phrases" of a query.',
    { query: z.string(), host, tool: z.string().optional(), limit, offset: z.int().min(0).optional() },
    async (params, { client }) => {
      const { rows, next, index, hostErrors } = await client.call('history.search', params);
      return {
        rows: rows.map(({ ref, tool, title, cwd, updatedAt, snippet, session }) => ({
          ref,
          tool,
          title,
          cwd,
          updatedAt,
          snippet,
          session,
        })),
        ...{ nextOffset: next, complete: index.complete, hostErrors },
      };
    },
  ),

  read_history: tool(
    'reads',
    "Read a page of a stored conversation's prompts and replies, by the ref that search_history gave.",
    { ref: z.string(), cursor: z.string().optional() },
    async (params, { client }) => {
      const { messages, next } = await client.call('history.get', params);
      return { messages: messagesView(messages.filter(isSpoken)), nextCursor: next };
    },
  ),
};
