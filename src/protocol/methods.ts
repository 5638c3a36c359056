// The method table. It gives the daemon its validation, the client its types, and the docs their reference.
import type * as z from 'zod';
import { automationMethods } from './methods/automation.js';
import { chatMethods } from './methods/chat.js';
import { daemonMethods } from './methods/daemon.js';
import { eventMethods } from './methods/events.js';
import { historyMethods } from './methods/history.js';
import { hostMethods } from './methods/hosts.js';
import { pushMethods } from './methods/push.js';
import { sessionMethods } from './methods/sessions.js';
import { terminalMethods } from './methods/terminal.js';
import { viewMethods } from './methods/views.js';
import { worktreeMethods } from './methods/worktrees.js';

export { type LaunchFlags, launchFlags } from './methods/sessions.js';
export type { Caller } from './schema.js';

export const methods = {
  ...daemonMethods,
  ...sessionMethods,
  ...worktreeMethods,
  ...chatMethods,
  ...automationMethods,
  ...terminalMethods,
  ...viewMethods,
  ...historyMethods,
  ...hostMethods,
  ...eventMethods,
  ...pushMethods,
};

export type Method = keyof typeof methods;
export type Params<M extends Method> = z.input<(typeof methods)[M]['params']>;
export type Result<M extends Method> = z.output<(typeof methods)[M]['result']>;

/** A typed call, for the daemon's own parts. It reaches any host, as a client's would. */
export type Ask = <M extends Method>(method: M, params: Params<M>, signal?: AbortSignal) => Promise<Result<M>>;
