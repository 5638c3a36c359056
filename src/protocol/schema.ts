// What the method table is built from.
import * as z from 'zod';
import type { ErrorCode } from './errors.js';

export const word = z.string().regex(/^[^\0]+$/, 'must not be empty or hold a NUL');
export const line = z.string().regex(/^\P{Cc}*$/u, 'must be one line of text');
export const value = z.string().regex(/^[^\0]*$/, 'must not hold a NUL');
export const moment = z.iso.datetime({ offset: true });
/** The longest that a timer can hold: just under 25 days. */
export const milliseconds = z
  .number()
  .positive()
  .max(2 ** 31 - 1);

export const agent = { agentId: z.string().optional() };
/** With `ifId`, a call acts only if the key still names the session that has that id. */
export const keyed = { key: z.string(), ...agent, ifId: z.string().optional() };

/** What a local client says of itself. It is honoured on the Unix socket only. */
const caller = z.object({
  cwd: word.optional(),
  env: z.record(z.string(), value).optional(),
  session: z.string().optional(),
});
export type Caller = z.infer<typeof caller>;

/**
 * The strings of a result that name their host. Every daemon calls itself `local`, so the home daemon rewrites these,
 * and it finds them by these very schemas.
 */
export const placed = {
  host: z.string(),
  address: z.string(),
  ref: z.string(),
  /** Our own words to a person, which may quote an address. */
  prose: z.string(),
};

/** A set of words that a later release may add to. */
export const oneOf = <Word extends string>() => z.string().regex(/^[\w-]{1,64}$/) as unknown as z.ZodType<Word>;

export const errorData = z.object({
  code: oneOf<ErrorCode>(),
  message: placed.prose,
  hint: placed.prose.nullable(),
  id: z.string().optional(),
});

export const hostErrors = z.array(z.object({ host: placed.host, error: errorData }));
export const done = z.object({}).describe('Done');

/** What a call from inside a session may do only if its agent's config allows it. */
export const PERMISSIONS = { dialogs: 'answer dialogs', hosts: 'manage hosts and devices' } as const;
export type Permission = keyof typeof PERMISSIONS;

interface Traits {
  needs?: Permission;
  /** Making the call twice does what making it once does, so it is made again when a host's link returns. */
  repeatable?: true;
}

/**
 * Unknown parameters are refused: ignoring a condition such as `ifRole` would be worse than failing.
 * A result's description is its name in the reference. A field that is added to it needs a default, for older hosts.
 */
export function method<Shape extends z.ZodRawShape, Result extends z.ZodType>(
  summary: string,
  shape: Shape,
  result: Result,
  traits: Traits = {},
) {
  const params = z.strictObject({ ...shape, host: z.string().optional(), caller: caller.optional() });
  return { summary, params, result, ...traits };
}
