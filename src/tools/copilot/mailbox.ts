// The files through which we and our extension speak. They need no daemon and no socket.
// A call is `ID.request`. The extension claims it by renaming it to `ID.taken`, and replaces that with `ID.reply`.
// So deleting a request proves that it never ran, and now never can.
import { randomUUID } from 'node:crypto';
import { existsSync, renameSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { systemCode } from '../../protocol/errors.js';
import { isRunning, parseObject, readText } from '../files.js';
import type { Form } from './forms.js';

export interface Permission {
  requestId: string;
  request: { kind: string };
}

/** What the extension of one conversation last said. */
export interface Status {
  pid: number;
  /** The pane shows this conversation. */
  shown: boolean;
  turn: boolean;
  /** A subagent runs in the background. */
  agents: boolean;
  permissions: Permission[];
  forms: Form[];
}

export type Method = 'send' | 'models' | 'switchModel' | 'answer' | 'interrupt';

/** `refused`: the tool was certainly not asked. `failed`: it may have been. */
export type Reply<Result = unknown> = { kind: 'done'; result: Result } | { kind: 'refused' | 'failed'; why: string };

export const mailboxOf = (launchDir: string) => join(launchDir, 'mailbox');

/** Only the tool that we launch is given the plugin, so one that its agent starts never writes here. */
export function readOpened(mailbox: string): { id: string; began: boolean }[] {
  const lines = (readText(join(mailbox, 'opened')) ?? '').split('\n');
  return lines.flatMap((line) => parseObject<{ id: string; began: boolean }>(line) ?? []);
}

/** Undefined once the extension that wrote it has ended. */
export function readStatus(mailbox: string, conversation: string): Status | undefined {
  const status = parseObject<Status>(readText(join(mailbox, `${conversation}.status`)));
  return status && isRunning(status.pid) ? status : undefined;
}

/** Its start tells the extension of that conversation that the call is meant for it. */
export const newCallId = (conversation: string) => `${conversation}.${randomUUID()}`;

export function post(mailbox: string, id: string, method: Method, params: object): void {
  const path = join(mailbox, `${id}.request`);
  writeFileSync(`${path}.new`, JSON.stringify({ method, params }));
  renameSync(`${path}.new`, path);
}

export const readReply = <Result>(mailbox: string, id: string) =>
  parseObject<Reply<Result>>(readText(join(mailbox, `${id}.reply`)));

/** What became of a call. One that has not been claimed yet is withdrawn. */
export function settle<Result>(mailbox: string, id: string): Reply<Result> {
  try {
    unlinkSync(join(mailbox, `${id}.request`));
  } catch (error) {
    if (systemCode(error) !== 'ENOENT') throw error;
  }
  // In this order, since the reply is written before the claim is deleted.
  const claimed = existsSync(join(mailbox, `${id}.taken`));
  return readReply(mailbox, id) ?? { kind: claimed ? 'failed' : 'refused', why: 'The tool did not answer in time.' };
}
