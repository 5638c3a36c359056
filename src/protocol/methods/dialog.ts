// Anything in a tool that waits for a person.
import * as z from 'zod';
import { oneOf } from '../schema.js';

const option = z.object({
  id: z.string(),
  label: z.string(),
  description: z.string().exactOptional(),
  /** Set on the option that a plain `allow` or `deny` picks. */
  decision: z.enum(['allow', 'deny']).exactOptional(),
});
export type DialogOption = z.infer<typeof option>;

const question = z.object({ text: z.string(), multiSelect: z.boolean(), options: z.array(option) });
export type Question = z.infer<typeof question>;

export const dialog = z.object({
  id: z.string(),
  kind: oneOf<'permission' | 'question' | 'plan' | 'trust' | 'menu'>(),
  text: z.string(),
  options: z.array(option),
  /** Whether an answer may be free text. */
  acceptsText: z.boolean(),
  questions: z.array(question).exactOptional(),
  /** The whole of what the tool asks to do, where it told us. */
  request: z.object({ tool: z.string(), input: z.unknown().optional() }).exactOptional(),
});
export type Dialog = z.infer<typeof dialog>;
