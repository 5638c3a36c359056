// What a permission request would do.
import { fieldsOf, textOf } from '../fields.js';
import type { Tool } from '../tool.js';

export const actionOf: Tool['actionOf'] = ({ tool, input }) => {
  const { command, dir_path, additional_permissions, file_path } = fieldsOf(input);
  if (tool === 'run_shell_command' && !additional_permissions)
    return { kind: 'command', command: textOf(command), cwd: textOf(dir_path) || undefined };
  if (/^(write_file|replace)$/.test(tool) && textOf(file_path)) return { kind: 'edit', path: textOf(file_path) };
  return /^(mcp_.+|web_fetch)$/.test(tool) ? { kind: 'tool', name: tool } : undefined;
};
