// What a permission request would do.
import { fieldsOf, textOf } from '../fields.js';
import type { Tool } from '../tool.js';

export const actionOf: Tool['actionOf'] = ({ tool, input }) => {
  const { command, dangerouslyDisableSandbox, file_path, notebook_path } = fieldsOf(input);
  const path = textOf(tool === 'NotebookEdit' ? notebook_path : file_path);
  if (tool === 'Bash') return dangerouslyDisableSandbox ? undefined : { kind: 'command', command: textOf(command) };
  if (/^(Edit|MultiEdit|Write|NotebookEdit|Read)$/.test(tool) && path) return { kind: tool === 'Read' ? 'read' : 'edit', path };
  return /^(mcp__.+|WebFetch|WebSearch)$/.test(tool) ? { kind: 'tool', name: tool } : undefined;
};
