import { expect, test } from 'vitest';
import { divideArgs } from './args.js';

test('settings reach the server in any spelling, and permissions reach the UI only for a new thread', () => {
  const args = ['-sread-only', '--ask-for-approval=never', '--search', '-c', 'a.b=1', '--add-dir', '/x', '--enable=f'];
  const server = ['-c', 'sandbox_mode="read-only"', '-c', 'approval_policy="never"', '-c', 'a.b=1', '--enable', 'f'];
  expect(divideArgs(args, true)).toEqual({ server, ui: args });
  expect(divideArgs(args, false)).toEqual({ server, ui: ['--search', '-c', 'a.b=1', '--enable=f'] });
});
