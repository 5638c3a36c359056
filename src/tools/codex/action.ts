// What a permission request would do.
import { fieldsOf, textOf } from '../fields.js';
import type { Tool } from '../tool.js';

/** The tool runs a script through the user's shell, and reports that call with the script quoted as one word. */
const WRAPPER = /^(?:\/usr|\/usr\/local|\/opt\/homebrew)?\/bin\/(?:ba|z)?sh -l?c (.*)$/s;
const PIECE = /'([^']*)'|"((?:[^"\\$`]|\\["\\$`])*)"|([\w@%+=:,./-]+)/gy;

function scriptIn(call: string): string {
  const word = WRAPPER.exec(call)?.[1];
  const pieces = [...(word ?? '').matchAll(PIECE)];
  if (pieces.map(([piece]) => piece).join('') !== word) return call;
  return pieces.map(([, single, double, bare]) => single ?? bare ?? double?.replace(/\\(.)/g, '$1')).join('');
}

/** The request for an edit names no file, so only a command is known in full. */
export const actionOf: Tool['actionOf'] = ({ tool, input }) => {
  const { kind = 'command', command, cwd, networkApprovalContext, additionalPermissions } = fieldsOf(input);
  if (tool !== 'command' || kind !== 'command' || networkApprovalContext || additionalPermissions) return undefined;
  return { kind: 'command', command: scriptIn(textOf(command)), cwd: textOf(cwd) || undefined };
};
