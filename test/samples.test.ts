// Older and odder transcripts, from other projects' fixtures. They are not ours to copy, so these tests skip without them.
import { cpSync, existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { openBox } from './support/box.js';

const SAMPLES = resolve(process.env.SIGNALBOX_SAMPLES ?? '../shared/history/samples');
const CODEX = '.codex/sessions/2025/12/18/rollout-';
const GEMINI = '.gemini/tmp/project/chats/session-';

test.skipIf(!existsSync(SAMPLES)).each([
  ['claude/record-catalogue.jsonl', '.claude/projects/p/a.jsonl', 'listing files', {}],
  ['claude/subagent', '.claude/projects/p', 'delegate spawning', { prompts: 1, absent: 'TODO' }],
  ['claude/unfinished-last-line.jsonl', '.claude/projects/p/a.jsonl', 'hello "hi there"', { prompts: 1, output: 5, damaged: 1 }],
  ['claude/queued-notifications.jsonl', '.claude/projects/p/a.jsonl', 'verbatim', { prompts: 1, absent: 'completed' }],
  ['codex/record-catalogue-0.146.jsonl', `${CODEX}a.jsonl`, 'fixture', {}],
  [
    'codex/turns-0.106.jsonl',
    `${CODEX}a.jsonl`,
    'start acknowledged "step 5"',
    { prompts: 6, output: 182, absent: 'project_name' },
  ],
  ['gemini/chat-0.40.jsonl', `${GEMINI}a.jsonl`, 'hello "ls F"', { prompts: 1, output: 228 }],
  ['gemini/chat-legacy.json', `${GEMINI}a.json`, '"run a command" printf', { absent: 'PGID' }],
  ['gemini/tool-results-legacy.json', `${GEMINI}a.json`, 'planning "ls la"', { prompts: 1, absent: 'Agentstrove' }],
  ['copilot/flat-0.0.420.jsonl', '.copilot/session-state/a.jsonl', '"step 3" printf', { prompts: 3 }],
  ['copilot/record-catalogue-1.0.77.jsonl', '.copilot/session-state/a/events.jsonl', 'files', { output: 15 }],
  ['copilot/aaaabbbb-1111-2222-3333-ccccddddeeee', '.copilot/session-state/a', '"list the files"', { prompts: 1 }],
  ['opencode/storage', '.local/share/opencode/storage', 'hello ls "found 2"', { prompts: 1, absent: 'txt' }],
])('%s is found, read and deleted', async (sample, place, query, { prompts, output, absent, damaged = 0 }) => {
  const box = await openBox([]);
  cpSync(join(SAMPLES, sample), join(box.home, place), { recursive: true });
  const { rows, index } = await box.ok('history', 'search', query);
  expect([rows, index.skipped]).toMatchObject([[{ tool: sample.split('/')[0] }], { lines: damaged, paths: [] }]);
  const { messages } = await box.ok('history', 'show', rows[0].ref);
  if (prompts) expect(messages.filter(({ kind }) => kind === 'prompt')).toHaveLength(prompts);
  if (output) expect((await box.ok('history', 'usage')).totals.output).toBe(output);
  if (absent) expect((await box.ok('history', 'search', absent)).rows).toEqual([]);
  await box.ok('history', 'rm', rows[0].ref, '--yes');
  expect(box.find(join(box.home, place.split('/').slice(0, 2).join('/')), '.json')).toEqual([]);
});
