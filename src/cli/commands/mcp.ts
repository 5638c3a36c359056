import type { Command } from '../command.js';

export const mcp: Command = {
  usage: 'mcp',
  summary: 'Serve MCP on stdio, so that an agent can drive other sessions',
  examples: ['mcp'],
  local: true,
  async run({ env, scope }) {
    const { serveMcp } = await import('../../mcp/server.js');
    await serveMcp({ ...env, SIGNALBOX_AGENT: scope.agentId ?? env.SIGNALBOX_AGENT });
    // Stdout is the protocol's, so there is no outcome to print.
    process.exit(0);
  },
};
