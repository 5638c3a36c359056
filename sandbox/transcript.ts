// Made-up conversations, stored as Claude Code would store them, and well enough for it to resume them.
import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectFolder } from '../src/tools/claude/transcript.js';

/** A prompt, the commands that were run with their output, and the reply. */
export type Turn = [prompt: string, commands: [string, string][], reply: string];

/** Returns its id. `size` scales the tokens that it is said to have used. */
export function writeConversation(
  home: string,
  cwd: string,
  turns: Turn[],
  { endedAt = Date.now(), model = 'claude-sonnet-5-5', size = 1 } = {},
) {
  const usage = {
    input_tokens: 40 * size,
    output_tokens: 700 * size,
    cache_creation_input_tokens: 3000 * size,
    cache_read_input_tokens: 41_000 * size,
  };
  const user = (content: unknown) => ({ type: 'user', message: { role: 'user', content } });
  const assistant = (block: object) => ({
    type: 'assistant',
    requestId: `req_${randomUUID()}`,
    message: { id: `msg_${randomUUID()}`, type: 'message', role: 'assistant', model, content: [block], usage },
  });
  const rows = turns.flatMap(([prompt, commands, reply]) => [
    user(prompt),
    ...commands.flatMap(([command, content]) => {
      const id = `toolu_${randomUUID().replaceAll('-', '')}`;
      return [
        assistant({ type: 'tool_use', id, name: 'Bash', input: { command } }),
        user([{ type: 'tool_result', tool_use_id: id, content }]),
      ];
    }),
    assistant({ type: 'text', text: reply }),
  ]);
  const [sessionId, uuids] = [randomUUID(), rows.map(() => randomUUID())];
  const lines = rows.map((row, index) => {
    const timestamp = new Date(endedAt - (rows.length - index) * 5000).toISOString();
    return `${JSON.stringify({ parentUuid: uuids[index - 1] ?? null, isSidechain: false, ...row, uuid: uuids[index], timestamp, cwd, sessionId })}\n`;
  });
  const folder = join(home, '.claude', 'projects', projectFolder(cwd));
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, `${sessionId}.jsonl`), lines.join(''));
  return sessionId;
}
