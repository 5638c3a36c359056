// Sessions: launching, listing, changing and ending them.
import * as z from 'zod';
import { agent, hostErrors, keyed, line, method, oneOf, placed, value, word } from '../schema.js';
import { dialog } from './dialog.js';
import { erasure } from './history.js';
import { lastSend, type Obstacle } from './receipt.js';
import { rule } from './rule.js';
import { worktreeOfSession } from './worktrees.js';

export const launchFlags = {
  tool: word.optional(),
  model: line.min(1).max(4096).optional(),
  /** A role travels as one argument of the tool, and Linux limits an argument to 128 kB. */
  role: word.max(32_000).optional(),
  cwd: word.max(4096).optional(),
  worktree: word.max(255).optional(),
  env: z.record(z.string().regex(/^[A-Za-z_]\w*$/), value).optional(),
  args: z.array(value).optional(),
  trust: z.boolean().optional(),
};
export type LaunchFlags = z.infer<z.ZodObject<typeof launchFlags>>;

const state = z.enum(['starting', 'idle', 'working', 'waiting', 'unknown', 'exited', 'stopped', 'unreachable']);
export type SessionState = z.infer<typeof state>;

/** It is null for a session on another host: its socket's path would mean something else here. */
export const localTerminal = z.object({ socket: z.string(), pane: z.string(), session: z.string() });

export const session = z
  .object({
    id: z.string(),
    address: placed.address,
    key: z.string(),
    agentId: z.string(),
    host: placed.host,
    label: z.string().nullable(),
    tool: z.string(),
    model: z.string().nullable(),
    roleHash: z.string().nullable(),
    cwd: z.string(),
    worktree: worktreeOfSession.nullable().default(null),
    state,
    stateSince: z.string(),
    exitCode: z.number().nullable(),
    /** What the pane showed when the tool exited. */
    lastLines: z.array(z.string()).nullable(),
    conversationId: z.string().nullable(),
    resumed: z.boolean(),
    /** Set when the latest launch could not open the conversation that the session was in, or its worktree has moved. */
    notice: placed.prose.nullable(),
    pid: z.number().nullable(),
    terminal: localTerminal.nullable(),
    queued: z.number(),
    lastSend: lastSend.nullable(),
    dialog: dialog.nullable(),
    /** The approval rule in force. */
    auto: rule.nullable().default(null),
    /** The command of the verification that holds its queue. */
    verifying: z.string().nullable().default(null),
    /** When the soonest of its schedules fires. */
    nextFiring: z.string().nullable().default(null),
    createdAt: z.string(),
  })
  .describe('Session');
export type Session = z.infer<typeof session>;

/** One source's part in a session's state. */
const evidence = z.object({ source: z.string(), says: z.string() });
export type Evidence = z.infer<typeof evidence>;

const explanation = z
  .object({
    session,
    /** Why a send would wait now; null if it would go. */
    obstacle: oneOf<Obstacle>().nullable(),
    evidence: z.array(evidence),
    /** The session's conversations, oldest first. */
    conversations: z.array(z.string()),
  })
  .describe('Explanation');
export type Explanation = z.infer<typeof explanation>;

const deletion = z
  .object({
    id: z.string(),
    address: placed.address,
    /** Conversations whose transcripts were deleted. */
    deleted: z.array(z.string()),
    kept: z.array(z.object({ conversationId: z.string(), why: placed.prose })),
    ...erasure.partial().shape,
  })
  .describe('Deletion');
export type Deletion = z.infer<typeof deletion>;

export const sessionMethods = {
  'sessions.create': method(
    'Launch a session, join an identical launch, fork one (`parentKey`) or resume a stored conversation (`ref`). Returns once past `starting`',
    { ...keyed, key: z.string().optional(), parentKey: z.string().optional(), ref: word.optional(), ...launchFlags },
    session,
  ),
  'sessions.list': method("The sessions of every host, or one host's or one agent's", agent, z.array(session)),
  'sessions.survey': method(
    'The same, with the hosts that did not answer',
    agent,
    z.object({ sessions: z.array(session), hostErrors }).describe('Survey'),
  ),
  'sessions.get': method('One session', keyed, session),
  'sessions.explain': method("The evidence behind a session's state", keyed, explanation),
  'sessions.patch': method(
    'Set the label (null or empty clears it), or rename to `newKey`',
    { ...keyed, label: line.max(200).nullable().optional(), newKey: z.string().optional() },
    session,
  ),
  'sessions.restart': method('Relaunch into the same conversation', { ...keyed, model: launchFlags.model }, session),
  'sessions.reset': method('Relaunch into a new conversation', keyed, session),
  'sessions.stop': method('End the tool and keep the record', keyed, session),
  'sessions.delete': method(
    'End the tool and remove the record',
    { ...keyed, deleteTranscript: z.boolean().optional() },
    deletion,
  ),
  'terminal.peek': method(
    'What the pane shows',
    keyed,
    z.object({ address: placed.address, lines: z.array(z.string()) }).describe('Screen'),
  ),
};
