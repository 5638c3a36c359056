// Reading values of any shape out of a tool's records.

export type Fields = Record<string, unknown>;

export const fieldsOf = (value: unknown): Fields => (typeof value === 'object' && value !== null ? (value as Fields) : {});
export const stringOf = (value: unknown) => (typeof value === 'string' ? value : undefined);
export const textOf = (value: unknown) => (typeof value === 'string' ? value : '');

export const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

/** Empty for a value that is nested too deeply to be written, although it could be parsed. */
export function jsonOf(value: unknown): string {
  try {
    return JSON.stringify(value) ?? '';
  } catch {
    return '';
  }
}

/** Milliseconds since 1970, or 0 for what no date can hold. */
export const timeOf = (value: unknown) => (typeof value === 'number' && Math.abs(value) <= 8.64e15 ? value : 0);
