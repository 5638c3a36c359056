// Every daemon calls itself `local`. This puts in what the home daemon calls it, and never keeps a host's own word for it.
import * as z from 'zod';
import { splitRef } from '../protocol/keys.js';
import { historyRow } from '../protocol/methods/history.js';
import { localTerminal } from '../protocol/methods/sessions.js';
import { placed } from '../protocol/schema.js';

export interface Owner {
  name: string;
  revision: string;
  /** Why it cannot delete a conversation, if it cannot. */
  cannotDelete?: object | undefined;
}

/** A command in a hint must act on the host that gave the hint. */
const inProse = (text: string, host: string) =>
  text
    .replace(/(?<=\S)@local(?![\w-]|\.\w)/g, `@${host}`)
    .replace(/`signalbox ([^`@]+)`/g, (_all, words) => `\`signalbox ${words} --host ${host}\``);

/** `value` must have passed `schema`. Only what the schema marks is touched: users' text may look like anything. */
export function stamp<Schema extends z.ZodType>(schema: Schema, value: z.output<Schema>, owner: Owner): z.output<Schema> {
  const { name, revision, cannotDelete } = owner;
  const rewrites = new Map<z.core.$ZodType, (value: string) => unknown>([
    [placed.host, () => name],
    [placed.address, (address) => `${address.split('@')[0]}@${name}`],
    [placed.ref, (ref) => `${splitRef(ref).ref}@${name}/${revision}`],
    [placed.prose, (text) => inProse(text, name)],
    [localTerminal, () => null],
  ]);

  function walk(part: z.core.$ZodType | undefined, given: unknown): unknown {
    if (!part || given === null || given === undefined) return given;
    const rewrite = rewrites.get(part);
    if (rewrite) return rewrite(given as string);
    if ('innerType' in part._zod.def) return walk(part._zod.def.innerType as z.ZodType, given);
    if (part instanceof z.ZodArray) return (given as unknown[]).map((item) => walk(part.element, item));
    if (part instanceof z.ZodUnion)
      return walk(
        part.options.find((option) => z.safeParse(option, given).success),
        given,
      );
    if (!(part instanceof z.ZodObject)) return given;
    const fields = Object.fromEntries(Object.entries(given).map(([field, inner]) => [field, walk(part.shape[field], inner)]));
    return part === historyRow.shape.deletion && cannotDelete ? { ...fields, refused: cannotDelete } : fields;
  }
  return walk(schema, value) as z.output<Schema>;
}
