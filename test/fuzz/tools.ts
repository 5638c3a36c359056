// Each tool's readers, on its real screens and on rows of its transcripts, with hostile text and values put into them.
import assert from 'node:assert/strict';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { unstyled } from '../../src/terminal/screen.js';
import { readScreen as claude } from '../../src/tools/claude/screen.js';
import { handoverOf } from '../../src/tools/claude/typing.js';
import { readScreen as codex } from '../../src/tools/codex/screen.js';
import { readScreen as copilot } from '../../src/tools/copilot/screen.js';
import { readScreen as gemini } from '../../src/tools/gemini/screen.js';
import { pasteOf } from '../../src/tools/gemini/typing.js';
import { archiveOf, TOOLS } from '../../src/tools/index.js';
import { readScreen as opencode } from '../../src/tools/opencode/screen.js';
import { entriesOf } from '../../src/tools/opencode/transcript.js';
import { observeShell, outputAfter } from '../../src/tools/shell/screen.js';
import { ROWS } from './rows.js';
import type { Target } from './runner.js';

/** The most that a pane has. */
const COLUMNS = 1000;
const DRAWN = [
  '│ ',
  '─',
  '❯ ',
  '❯\u00a0',
  '› ',
  ' > ',
  '1. ',
  '╰─',
  '╭─',
  '┃',
  '╹▀',
  '▀',
  'enter ',
  'enter to select',
  '\x1b[2m',
];
const TAGS = [
  ...['<command-name>', '<pasted_content id="a">\n', '</pasted_content id="a">', '<task-notification>', '<summary>'],
  ...['<bash-input>', '<local-command-stdout>Set model to ', '[Image #', ' Attached image, to open with your file tool: ', '/'],
];

const screensIn = (value) => (value?.cursor ? [value] : Object(value) === value ? Object.values(value).flatMap(screensIn) : []);

function screenTarget(tool: string, read): Target {
  const dir = `src/tools/${tool}/captures`;
  const captures = readdirSync(dir).flatMap((name) => screensIn(JSON.parse(readFileSync(join(dir, name), 'utf8'))));
  return {
    tokens: DRAWN,
    columns: COLUMNS,
    run(text, pick) {
      const capture = pick(captures);
      const [real, added] = [capture.styled ?? capture.lines, text.split('\n').slice(0, 450)];
      const [at, cut] = [pick([...real.keys(), real.length]), pick([0, 1, real.length])];
      const styled = real.toSpliced(at, cut, ...added);
      const cursor = pick([capture.cursor, { x: 2, y: at }, { ...capture.cursor, y: capture.cursor.y + added.length }]);
      read({ width: 80, title: added[0], command: tool, ...capture, styled, lines: styled.map(unstyled), cursor });
    },
  };
}

const shell: Target = {
  tokens: ['$ ', '➜ ', 'git:(', ') ', '> ', '✗ '],
  run(text, pick) {
    const lines = text.match(/.{1,1000}/gs) ?? [''];
    observeShell({ lines, cursor: { x: pick([0, 2, 999]), y: lines.length - 1 }, width: COLUMNS, command: 'sh' }, true, true);
    outputAfter(text.split('\n'), 'a');
  },
};

const DEEP = `${'['.repeat(20_000)}${']'.repeat(20_000)}`;
const VALUES = ['null', '0', '-1e999', 'true', '""', '[]', '[null]', '{}', '{"toString":1}', '[{"text":{}}]', DEEP];

const placesIn = (value) =>
  Object(value) === value ? Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])]) : [];

/** Each row as JSON, with the text for each "$", and in some a value of another kind somewhere. */
function rowsOf(tool: string, text: string, pick): string[] {
  return structuredClone(ROWS[tool]).map((row) => {
    const [holder, key] = pick(placesIn(row));
    if (pick([true, false])) holder[key] = '?';
    return JSON.stringify(row).replace(/"[$?]"/g, (hole) => (hole === '"$"' ? JSON.stringify(text) : pick(VALUES)));
  });
}

/** All of these go into SQLite, and into results that other hosts validate. */
function check(facts): void {
  for (const fact of facts) {
    for (const field of ['text', 'title', 'cwd', 'model', 'id', 'error', 'forkOf', 'messageId'])
      assert(['string', 'undefined'].includes(typeof fact[field]), `the ${field} of a ${fact.kind} is no text`);
    assert(fact.kind === 'about' || new Date(fact.at).toJSON(), `a ${fact.kind} has no time`);
  }
}

let dir: string | undefined;
process.on('exit', () => dir && rmSync(dir, { recursive: true }));

const transcriptTarget = (tool: string): Target => ({
  tokens: tool === 'claude' ? TAGS : ['<session_context>', '{'],
  run(text, pick) {
    dir ??= mkdtempSync(join(tmpdir(), 'signalbox-fuzz-'));
    const path = join(dir, 'transcript.jsonl');
    writeFileSync(path, `${[...rowsOf(tool, text, pick), text.slice(0, 1000)].join('\n')}\n`);
    for (let page = { more: true }; page.more; check(page.facts))
      page = archiveOf(tool).read({ path, conversationId: 'a', grows: true }, page.cursor, { whole: true });
  },
});

export const READERS: Record<string, Target> = {
  ...Object.fromEntries(
    Object.entries({ claude, codex, copilot, gemini, opencode }).map(([tool, read]) => [
      `${tool} screens`,
      screenTarget(tool, read),
    ]),
  ),
  'shell screens': shell,
  ...Object.fromEntries(['claude', 'codex', 'copilot', 'gemini'].map((tool) => [`${tool} transcripts`, transcriptTarget(tool)])),
  'opencode transcripts': {
    tokens: ['{'],
    run(text, pick) {
      const [user, assistant, ...events] = rowsOf('opencode', text, pick);
      check(events.flatMap((data) => entriesOf({ data, message: pick([user, assistant]), previous: assistant })));
    },
  },
  'typed prompts': {
    tokens: TAGS,
    run(text) {
      for (const { conversations } of TOOLS) conversations?.normalise(text);
      handoverOf({ text, images: [] }, undefined, false);
      pasteOf(text);
    },
  },
};
