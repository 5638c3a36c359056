import { fileURLToPath } from 'node:url';
import { createSandbox } from '../src/daemon/sandbox.js';
import { installTool } from './install.js';

const BUILT = fileURLToPath(new URL('../dist/signalbox.js', import.meta.url));

/** A sandbox with the pinned releases of these tools. */
export const openSandbox = (tools: string[], program = BUILT) =>
  createSandbox(program, Object.fromEntries(tools.map((name) => [name, installTool(name)])));
