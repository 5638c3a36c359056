// What a permission request would do.
import { fieldsOf, textOf } from '../fields.js';
import type { Tool } from '../tool.js';

export const actionOf: Tool['actionOf'] = ({ tool, input }) => {
  const { fullCommandText, requestSandboxBypass, fileName } = fieldsOf(input);
  if (requestSandboxBypass) return undefined;
  if (tool === 'commands') return { kind: 'command', command: textOf(fullCommandText) };
  return tool === 'write' && textOf(fileName) ? { kind: 'edit', path: textOf(fileName) } : undefined;
};
