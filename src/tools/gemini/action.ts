// What a permission request would do.
import { fieldsOf, textOf } from '../fields.js';
import type { Tool } from '../tool.js';

/** The tool decodes `%2e` and `file://`, and drops a leading `@`, so such a path leads elsewhere than it says. */
const isRewritten = (path: unknown) => /%[\da-f]{2}|^@|^file:|\0/i.test(textOf(path));

export const actionOf: Tool['actionOf'] = ({ tool, input }) => {
  const { command, dir_path, additional_permissions, file_path, old_string } = fieldsOf(input);
  if (isRewritten(file_path) || isRewritten(dir_path)) return undefined;
  if (tool === 'run_shell_command' && !additional_permissions)
    return { kind: 'command', command: textOf(command), cwd: textOf(dir_path) || undefined };
  if (/^(write_file|replace)$/.test(tool) && textOf(file_path))
    return { kind: 'edit', path: textOf(file_path), searched: tool === 'replace' && old_string !== '' };
  return /^(mcp_.+|web_fetch)$/.test(tool) ? { kind: 'tool', name: tool } : undefined;
};
