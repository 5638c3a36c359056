// What a live view of a session needs beyond events: its conversation in pieces, and the text of its open sends.
import * as z from 'zod';
import { keyed, method, milliseconds, word } from '../schema.js';
import { message } from './history.js';
import { receipt } from './receipt.js';

const excerpt = z
  .object({
    messages: z.array(message),
    /** The place of the first of them in the conversation. Null if they follow the `cursor` that was given. */
    first: z.number().nullable(),
    cursor: z.string(),
  })
  .describe('Excerpt');
export type Excerpt = z.infer<typeof excerpt>;

const openSend = z.object({ receipt, text: z.string(), images: z.number() }).describe('OpenSend');
export type OpenSend = z.infer<typeof openSend>;

const tool = z
  .object({ name: z.string(), installed: z.boolean(), conversations: z.boolean(), takes: z.array(z.string()) })
  .describe('Tool');

export const viewMethods = {
  'chat.read': method(
    'The last `limit` messages of the current conversation, or those `before` a place, or those after a `cursor`, for which it waits up to `waitMs`',
    {
      ...keyed,
      limit: z.int().min(1).max(1000).optional(),
      before: z.int().min(0).optional(),
      cursor: word.optional(),
      waitMs: milliseconds.optional(),
    },
    excerpt,
    { repeatable: true },
  ),
  'chat.open': method(
    "A session's sends that are queued or still followed, with the start of their text",
    keyed,
    z.array(openSend),
  ),
  'tools.list': method(
    'The tools, whether the daemon finds each, whether it keeps conversations, and the settings that it takes',
    {},
    z.array(tool),
  ),
};
