import { expect, test } from 'vitest';
import { observeShell } from './screen.js';

/** The cursor stands at the "|". */
function observe(text, command = 'bash', width = 20) {
  const rows = text.split('\n');
  const y = rows.findIndex((row) => row.includes('|'));
  const lines = rows.map((row) => row.replace('|', '').trimEnd());
  return observeShell({ lines, cursor: { x: rows[y].indexOf('|'), y }, width, command }, command === 'bash', true);
}

test.each([
  ['me@box:~$ |', ''],
  ['out\n# |', ''],
  ['➜  app git:(main) ✗ |', ''],
  ['❯ |         12:00', ''],
  ['$ echo $ |', 'echo $ '],
  ['$ |ls', 'ls'],
  ['me@box:/a/long/path/\nto/here$ |', ''],
])('%j is a prompt with the draft %j', (text, draft) => {
  expect(observe(text)).toMatchObject({ state: 'idle', composer: { draft } });
});

test.each(['> |', 'dquote> |', 'Password: |', '$ sleep 1\n|', '|$ '])('%j is no prompt', (text) => {
  expect(observe(text).state).toBe('unknown');
});

test("another program's prompt is not the shell's", () => {
  expect(observe('>>> |', 'python3').state).toBe('working');
});
