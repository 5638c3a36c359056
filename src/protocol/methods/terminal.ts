// A session's live terminal. It belongs to the connection that opened it, and ends with it.
import * as z from 'zod';
import { done, keyed, method, oneOf } from '../schema.js';

const terminalId = z.uuid();
const wanted = { cols: z.int().positive(), rows: z.int().positive() };
const size = z.object({ cols: z.number(), rows: z.number() }).describe('TerminalSize');
export type TerminalSize = z.infer<typeof size>;

export type TerminalEnd = 'stopped' | 'deleted' | 'link-lost' | 'failed';

/** The parameters of the notification `terminal`. */
export const terminalNotice = z.union([
  z.object({ terminalId, data: z.base64() }),
  z.object({ terminalId, closed: oneOf<TerminalEnd>() }),
]);
export type TerminalNotice = z.infer<typeof terminalNotice>;

export const terminalMethods = {
  'terminal.open': method(
    'Size the pane, then send its screen and its output as `terminal` notifications on this connection',
    { ...keyed, terminalId, ...wanted },
    size,
  ),
  'terminal.input': method(
    "Type a person's keys, in the order of the calls",
    { terminalId, data: z.string().max(1024 * 1024) },
    done,
    { needs: 'dialogs' },
  ),
  'terminal.resize': method('Size the pane, to at least 80x24', { terminalId, ...wanted }, size),
  'terminal.ack': method(
    'Say how many `data` notifications have been drawn since the terminal was opened',
    { terminalId, count: z.int().min(0) },
    done,
  ),
  'terminal.close': method('Stop viewing; the session runs on', { terminalId }, done),
};
