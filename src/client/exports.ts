// What the package exports on every platform.
export { type ErrorCode, SignalboxError } from '../protocol/errors.js';
export { resolveKey, type Target } from '../protocol/keys.js';
export type { Method, Params, Result } from '../protocol/methods.js';
export type * from '../protocol/types.js';
export { Client, type Link, type OpenLink, type Subscriber } from './client.js';
export { type LiveTerminal, openTerminal, type TerminalEnd, type TerminalOptions, type TerminalSize } from './terminal.js';
export type { RemoteOptions } from './websocket.js';
