import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { folderName } from './checkout.js';
import { diffOf } from './diff.js';
import { Git } from './git.js';
import { LIMITS, parseDiff } from './patches.js';

function repository(files = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'signalbox-git-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const env = { PATH: process.env.PATH, HOME: '/nonexistent' };
  const git = (...args) =>
    execFileSync('git', ['-C', dir, '-c', 'user.name=a', '-c', 'user.email=a@example.org', ...args], { env, encoding: 'utf8' });
  const write = (contents) => {
    for (const [name, content] of Object.entries<string | Buffer>(contents)) {
      mkdirSync(dirname(join(dir, name)), { recursive: true });
      writeFileSync(join(dir, name), content);
    }
  };
  git('init', '-q');
  write(files);
  git('add', '.');
  if (Object.keys(files).length) git('commit', '-qm', 'first');
  const diff = (paths?) => diffOf(new Git({ ...env, GIT_DIR: '/nonexistent' }), dir, undefined, { paths });
  return { dir, git, write, diff };
}

const lines = (count) => Array.from({ length: count }, (_, line) => `line ${line}\n`).join('');

test('a diff names every kind of change, whatever the settings, and leaves the repository as it was', async () => {
  const { dir, git, write, diff } = repository({
    '.gitignore': 'ignored\n',
    edit: 'a\n',
    gone: 'g\n',
    link: 'l\n',
    old: lines(20),
    same: 's\n',
  });
  for (const setting of ['color.ui=always', 'diff.noprefix=true', 'diff.external=false', 'core.splitIndex=true'])
    git('config', ...setting.split('='));
  for (const name of ['gone', 'link', 'old']) rmSync(join(dir, name));
  symlinkSync('edit', join(dir, 'link'));
  write({
    edit: 'b\nc\n',
    new: lines(20),
    same: 's\n',
    ignored: 'i',
    binary: Buffer.from([0, 1]),
    huge: lines(500_000),
    long: lines(50_000),
  });
  git('init', '-q', 'nested');
  const stored = () =>
    readdirSync(join(dir, '.git'), { recursive: true, encoding: 'utf8' }).map((name) => {
      const path = join(dir, '.git', name);
      return [name, statSync(path).isFile() && readFileSync(path, 'base64')];
    });
  const before = stored();

  const { files, totals } = await diff();
  expect(files).toMatchObject([
    { path: 'binary', status: 'added', additions: null, omitted: 'binary' },
    {
      path: 'edit',
      status: 'modified',
      additions: 2,
      deletions: 1,
      omitted: null,
      patch: expect.stringMatching(/^diff --git a\/edit .*\n-a\n\+b\n\+c\n$/s),
    },
    { path: 'gone', status: 'deleted', deletions: 1 },
    { path: 'link', status: 'modified', patch: expect.stringMatching(/\n-l\n.*\n\+edit\n/s) },
    { path: 'long', additions: 50_000, omitted: 'truncated', patch: expect.stringMatching(/\n\+line \d+\n$/) },
    { path: 'new', oldPath: 'old', status: 'renamed', additions: 0, patch: expect.stringContaining('rename to new') },
    { path: 'huge', status: 'added', additions: null, omitted: 'too-large' },
  ]);
  expect(files[4]?.patch.length).toBeLessThanOrEqual(LIMITS.patch);
  expect(totals).toEqual({ files: 7, additions: 50_003, deletions: 3 });
  expect(stored()).toEqual(before);
  expect((await diff(['edit', '*'])).files.map(({ path }) => path)).toEqual(['edit']);
});

test('each file gets its own patch, whatever its name and text', async () => {
  const piece = fc.constantFrom('a', 'é', '日', ' ', '\t', '\n', '\r', '"', '\\', '*', ':', '-', 'diff --git a', '@@ ');
  const text = fc.array(piece, { minLength: 1, maxLength: 5 }).map((pieces) => pieces.join(''));
  await fc.assert(
    fc.asyncProperty(fc.uniqueArray(fc.tuple(text, text), { selector: ([name]) => name, maxLength: 6 }), async (pairs) => {
      const { write, diff } = repository();
      const contents = Object.fromEntries(pairs.map(([name, content], index) => [name, `${content}\nfile ${index}\n`]));
      write(contents);
      const added = (patch) =>
        patch
          .slice(patch.indexOf(' @@\n') + 4)
          .split(/(?<=\n)/)
          .map((line) => line.slice(1))
          .join('');
      expect(Object.fromEntries((await diff()).files.map(({ path, patch }) => [path, added(patch)]))).toEqual(contents);
    }),
    { numRuns: 15 },
  );
});

test('past its limits a diff still counts every file, and says which patches are cut', () => {
  const { git, write } = repository();
  write({ a: 'a\n', b: lines(50), c: 'c\n' });
  git('add', '.');
  const output = git('diff', '--cached', '-z', '--raw', '--numstat', '--patch');
  const { files, totals } = parseDiff(output, false, { files: 2, patch: 1000, allPatches: 300 });
  expect(files.map(({ omitted }) => omitted)).toEqual([null, 'truncated']);
  expect(totals).toEqual({ files: 3, additions: 52, deletions: 0 });
  const early = parseDiff(output.slice(0, output.indexOf('+line 9')), true);
  expect(early.files.map(({ omitted }) => omitted)).toEqual([null, 'truncated', 'truncated']);
});

test('any text gives one short, visible folder name', () => {
  fc.assert(
    fc.property(fc.oneof(fc.string(), fc.string({ unit: 'binary', size: 'large' })), (text) => {
      expect(folderName(text)).toMatch(/^[^-./\0][^/\0]*$/);
      expect(Buffer.byteLength(folderName(text))).toBeLessThan(250);
    }),
  );
});
