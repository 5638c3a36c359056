// What a permission request would do.
import { fieldsOf, textOf } from '../fields.js';
import type { Tool } from '../tool.js';

/** A folder outside the project is asked for apart, and left to the person. So is a patch, which lists its `files`. */
export const actionOf: Tool['actionOf'] = ({ tool, input }) => {
  const { command, filepath, files } = fieldsOf(input);
  if (tool === 'bash') return { kind: 'command', command: textOf(command) };
  if (tool === 'edit' && !files && textOf(filepath)) return { kind: 'edit', path: textOf(filepath) };
  return /^web(fetch|search)$/.test(tool) ? { kind: 'tool', name: tool } : undefined;
};
