// What OpenCode's three layouts say in the same way.
import { countOf, type Fact } from '../archive.js';
import { type Fields, fieldsOf, jsonOf, textOf, timeOf } from '../fields.js';

export const PAGE_MESSAGES = 100;

export interface Titled {
  directory?: unknown;
  title?: unknown;
}

export function aboutOf({ directory, title }: Titled = {}): Fact {
  return { kind: 'about', cwd: textOf(directory), title: textOf(title).startsWith('New session - ') ? '' : textOf(title) };
}

export function describeCall(tool: unknown, input: Fields = {}): string {
  const { command, filePath, path, url, pattern, description } = fieldsOf(input);
  return `${textOf(tool)}: ${textOf(command ?? filePath ?? url ?? pattern ?? path ?? description) || jsonOf(input)}`;
}

/** A fork's copy of a message has another id, and the same times. So has the copy that 2.x makes of one of 1.x. */
export function usageOf(time: unknown, modelId: unknown, tokens: unknown): Fact[] {
  if (!tokens) return [];
  const [{ created, completed }, { input, output, reasoning, cache }] = [fieldsOf(time), fieldsOf(tokens)];
  const counts = {
    ...{ input: countOf(input), output: countOf(output) + countOf(reasoning) },
    ...{ cacheRead: countOf(fieldsOf(cache).read), cacheWrite: countOf(fieldsOf(cache).write) },
  };
  const model = textOf(modelId) || 'unknown';
  const at = timeOf(created);
  return [{ kind: 'usage', at, id: jsonOf([created, completed, model, counts]), model, ...counts }];
}
