// The approval rule that is in force in a session.
import * as z from 'zod';

export const rule = z.object({
  allow: z.array(z.string()),
  deny: z.array(z.string()),
  stopOn: z.array(z.string()),
  expiresAt: z.string(),
});
export type Rule = z.infer<typeof rule>;
