// The public surface as a flat table of places, and the rule that tells a break from an addition. Pure.
import * as z from 'zod';

/** What may stand at one place. With no field at all, it is only a name that must stay. */
export interface Shape {
  type?: string[];
  values?: unknown[];
  required?: true;
  default?: unknown;
  min?: number;
  max?: number;
  /** Patterns and formats. Nothing can tell which of two is wider. */
  rules?: string[];
  /** It takes no key but those that it lists. */
  closed?: true;
}

/** A place's parts follow its name, each after " > ". `takes` is what users give us, and `gives` is what they get. */
export type Places = Record<string, Shape>;
export type Surface = Record<'takes' | 'gives', Places>;

type Schema = z.core.JSONSchema.JSONSchema;
const STEP = ' > ';

const branchesOf = (schema: Schema): Schema[] => (schema.anyOf ?? schema.oneOf)?.flatMap(branchesOf) ?? [schema];
const schemasIn = (...values: unknown[]) => values.flat().filter((value): value is Schema => Object(value) === value);

/** An object among others is known by its constant, or else by a key that is its own. */
function labelOf(branch: Schema, all: Schema[]): string {
  const constant = schemasIn(Object.values(branch.properties ?? {})).find((field) => 'const' in field)?.const;
  return `(${constant ?? branch.required?.find((key) => all.some((other) => !other.required?.includes(key)))})`;
}

function shapeOf(schema: Schema, required: boolean): Shape {
  const branches = branchesOf(schema);
  const own = branches.find(({ type }) => type !== 'null') ?? {};
  const bound = (...bounds: unknown[]) =>
    bounds.find((value): value is number => typeof value === 'number' && Math.abs(value) < Number.MAX_SAFE_INTEGER);
  const listed = branches.filter(({ type }) => type !== 'null').map((one) => one.enum ?? ('const' in one ? [one.const] : []));
  const rules = [own, ...(own.allOf ?? [])].flatMap(({ format, pattern }) => format ?? pattern ?? []);
  const shape = {
    type: branches.every(({ type }) => type) ? [...new Set(branches.flatMap(({ type = [] }) => type))] : undefined,
    values: listed.every(({ length }) => length) ? listed.flat() : undefined,
    required: required || undefined,
    default: schema.default,
    min: bound(own.minimum, own.exclusiveMinimum, own.minLength, own.minItems),
    max: bound(own.maximum, own.exclusiveMaximum, own.maxLength, own.maxItems),
    rules: rules.length ? rules : undefined,
    closed: own.additionalProperties === false || undefined,
  };
  return JSON.parse(JSON.stringify(shape));
}

function flatten(name: string, schema: Schema, required = false): [string, Shape][] {
  const branches = branchesOf(schema).filter(({ type }) => type !== 'null');
  const within = (part: string, inner: Schema, must?: boolean) => flatten(name + STEP + part, inner, must);
  const partsOf = ({ properties = {}, required: keys = [], prefixItems, items, additionalProperties }: Schema) => [
    ...Object.entries(properties).flatMap(([key, field]) => within(key, field as Schema, keys.includes(key))),
    ...schemasIn(prefixItems).flatMap((item, index) => within(`[${index}]`, item)),
    ...schemasIn(items).flatMap((item) => within('[]', item)),
    ...schemasIn(additionalProperties).flatMap((item) => within('*', item)),
  ];
  const objects = branches.filter(({ properties }) => properties);
  const parts = objects.length > 1 ? objects.flatMap((one) => within(labelOf(one, objects), one)) : branches.flatMap(partsOf);
  return [[name, shapeOf(schema, required)], ...parts];
}

/** Results are read as input too, since that is how a daemon reads those of an older host. */
export const placesOf = (name: string, schema: z.ZodType): Places =>
  Object.fromEntries(flatten(name, z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }) as Schema));

/** Whether all that fits `narrow` fits `wide`. */
function covers(wide: Shape, narrow: Shape): boolean {
  const holds = (all?: unknown[], some?: unknown[]) => !all || Boolean(some?.every((one) => all.includes(one)));
  return (
    holds(wide.type?.includes('number') ? [...wide.type, 'integer'] : wide.type, narrow.type) &&
    holds(wide.values, narrow.values) &&
    holds(narrow.rules ?? [], wide.rules ?? []) &&
    (wide.min ?? -Infinity) <= (narrow.min ?? -Infinity) &&
    (wide.max ?? Infinity) >= (narrow.max ?? Infinity)
  );
}

const isThere = (shape: Shape) => Boolean(shape.required) || 'default' in shape;

const KEEPS: Record<keyof Surface, (before: Shape, after: Shape) => boolean> = {
  takes: (before, after) =>
    covers(after, before) &&
    (!after.closed || Boolean(before.closed)) &&
    (!('default' in before) || JSON.stringify(before.default) === JSON.stringify(after.default)),
  gives: (before, after) => covers(before, after) && (!isThere(before) || isThere(after)),
};

/** One sentence for each way in which something that worked with `before` would fail with `after`. */
export function breaks(before: Surface, after: Surface): string[] {
  return (['takes', 'gives'] as const).flatMap((side) => {
    const [old, now] = [before[side], after[side]];
    const parentOf = (name: string) => name.split(STEP).slice(0, -1).join(STEP);
    const changed = Object.entries(old).flatMap(([name, shape]) => {
      if (!now[name]) return old[parentOf(name)] && !now[parentOf(name)] ? [] : `${name} is gone`;
      const kept = KEEPS[side](shape, now[name]) && (shape.required || !now[name].required);
      return kept ? [] : `${name} was ${JSON.stringify(shape)}, and is ${JSON.stringify(now[name])}`;
    });
    const demanded = Object.keys(now).filter((name) => !old[name] && old[parentOf(name)] && now[name]?.required);
    return [...changed, ...demanded.map((name) => `${name} is new, and is neither optional nor has a default`)];
  });
}
