import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openBox } from './support/box.js';

/** A box whose project is a repository with one commit on `main`. */
async function withRepository(tools: string[] = []) {
  const box = await openBox(tools);
  box.write(join(box.home, '.gitconfig'), '[user]\nname = A\nemail = a@example.org\n');
  const git = (dir, ...args) =>
    execFileSync('git', ['-C', dir, ...args], { env: box.env, encoding: 'utf8', stdio: 'pipe' }).trim();
  const commit = (dir, name) => {
    box.write(join(dir, name), `${name}\n`);
    git(dir, 'add', name);
    git(dir, 'commit', '-m', name);
  };
  git(box.project, 'init', '-b', 'main');
  commit(box.project, 'src/first');
  const shell = (key, ...flags) => box.ok('new', key, '--tool', 'shell', ...flags);
  const changed = async (key) => (await box.ok('diff', key)).files.map(({ path }) => path);
  return { box, git, commit, shell, changed };
}

test('launches on one branch share one worktree, and a branch is any name that git takes', async () => {
  const { box, git, commit, shell } = await withRepository();
  box.configure(`[agents.night]\ntool = "shell"\ncwd = "${box.project}/src"\nworktree = "fix/日本$(id)"`);
  const client = box.client();
  await box.ok('daemon', 'start');
  const launch = (key, worktree) => client.call('sessions.create', { key, tool: 'shell', cwd: box.project, worktree });
  const [a, again, b, alike] = await Promise.all([
    ...['a', 'a', 'b'].map((key) => launch(key, 'fix/日本$(id)')),
    launch('alike', 'fix-日本$(id)'),
  ]);
  expect(again.pid).toBe(a.pid);
  expect(b).toMatchObject({ cwd: a.cwd, worktree: { ...a.worktree, branch: 'fix/日本$(id)', base: 'main', path: a.cwd } });
  expect(alike.cwd).not.toBe(a.cwd);
  expect((await box.ok('run', '--key', 'a', '--worktree', 'fix/日本$(id)', 'git branch --show-current')).reply).toBe(
    'fix/日本$(id)',
  );
  expect((await box.ok('new', 'agent:night:c')).cwd).toBe(join(a.cwd, 'src'));

  await box.fails('launch-mismatch', 'new', 'a', '--worktree', 'other');
  await box.fails('tool-not-found', 'new', 'd', '--tool', 'nope', '--worktree', 'other');
  for (const name of ['-x', '@{-1}', 'HEAD', '../up', 'a b'])
    await expect(launch('d', name)).rejects.toMatchObject({ code: 'invalid-params' });
  await expect(launch('d', 'main')).rejects.toThrow(`main is checked out in ${box.project}`);
  await expect(launch('d', 'fix')).rejects.toMatchObject({ code: 'git-failed' });
  await box.fails('not-a-repository', 'new', 'd', '--tool', 'shell', '--cwd', box.home, '--worktree', 'other');
  expect((await box.ok('worktree', 'ls')).map(({ sessions }) => sessions.length).sort()).toEqual([1, 3]);
  expect(readdirSync(join(a.cwd, '..'))).toHaveLength(2);
  expect(git(box.project, 'status', '--short', '--branch')).toBe('## main');

  commit(alike.cwd, 'theirs');
  git(box.project, 'remote', 'add', 'origin', box.project);
  git(box.project, 'update-ref', 'refs/remotes/origin/review', git(alike.cwd, 'rev-parse', 'HEAD'));
  expect(git((await shell('e', '--worktree', 'review')).cwd, 'status', '--short', '--branch')).toBe('## review...origin/review');
});

test('a diff shows the work since the base, and removal refuses whatever would be lost', async () => {
  const { box, git, commit, shell, changed } = await withRepository();
  const { cwd } = await shell('a', '--worktree', 'fix');
  commit(cwd, 'committed');
  box.write(join(cwd, 'untracked'), 'red \x1b[31m\n');
  commit(box.project, 'later-on-main');
  expect(await changed('a')).toEqual(['committed', 'untracked']);
  expect(await box.run(['diff', 'a', 'untracked'])).toMatchObject({
    stdout: expect.stringMatching(/^diff --git a\/untracked .*\+red \\u001b\[31m\n$/s),
    stderr: expect.stringContaining('1 file changed against main'),
  });

  await box.fails('worktree-in-use', 'worktree', 'rm', 'fix', '--force');
  await box.ok('stop', 'a');
  git(cwd, 'config', 'status.showUntrackedFiles', 'no');
  const refusal = async () => (await box.fails('worktree-has-work', 'worktree', 'rm', 'fix')).message;
  expect(await refusal()).toContain('1 uncommitted file and 1 commit not merged into main');
  rmSync(join(cwd, 'untracked'));
  expect(await refusal()).toContain('has 1 commit');
  git(box.project, 'cherry-pick', 'fix');
  await box.ok('worktree', 'rm', cwd);
  expect([existsSync(cwd), await box.ok('worktree', 'ls')]).toEqual([false, []]);
  await box.fails('worktree-not-found', 'worktree', 'rm', 'fix');
  await box.fails('folder-not-found', 'restart', 'a');
  expect(await box.ok('new', 'a', '--worktree', 'fix')).toMatchObject({ cwd, state: 'idle' });

  // The user's own takes the place, and git's name, of one of ours.
  await box.ok('rm', 'a');
  await box.ok('daemon', 'stop');
  git(box.project, 'worktree', 'remove', cwd);
  git(box.project, 'worktree', 'add', cwd, 'fix');
  expect((await shell('b', '--worktree', 'fix')).cwd).toBe(cwd);
  await box.ok('rm', 'b');
  await box.fails('forbidden', 'worktree', 'rm', 'fix', '--force');
  expect(existsSync(join(cwd, 'committed'))).toBe(true);
});

test('removal sees the changes that git status hides, and never takes another worktree along', async () => {
  const { box, git, commit, shell } = await withRepository();
  commit(box.project, 'second');
  const { cwd } = await shell('a', '--worktree', 'fix');
  await box.ok('rm', 'a');
  git(cwd, 'update-index', '--assume-unchanged', 'src/first');
  git(cwd, 'update-index', '--skip-worktree', 'second');
  for (const name of ['src/first', 'second']) box.write(join(cwd, name), 'changed');
  expect((await box.fails('worktree-has-work', 'worktree', 'rm', 'fix')).message).toContain('2 uncommitted files');
  for (const name of ['src/first', 'second']) box.write(join(cwd, name), `${name}\n`);

  box.write(join(box.project, '.git/info/exclude'), 'inner\n');
  git(cwd, 'worktree', 'add', 'inner');
  const work = box.write(join(cwd, 'inner/work'), 'not committed');
  for (const flags of [[], ['--force']]) await box.fails('forbidden', 'worktree', 'rm', 'fix', ...flags);
  expect(existsSync(work)).toBe(true);
  git(cwd, 'worktree', 'remove', '--force', 'inner');
  await box.ok('worktree', 'rm', 'fix');
});

test('a worktree that git has lost, or whose repository moved, is found again once it is repaired', async () => {
  const { box, git, shell, changed } = await withRepository();
  const { cwd } = await shell('a', '--worktree', 'fix');
  const [moved, repository] = [join(box.root, 'moved'), join(box.root, 'repository')];
  box.write(join(cwd, 'work'), 'work');
  renameSync(cwd, moved);
  expect((await box.fails('folder-not-found', 'restart', 'a')).hint).toContain('git worktree repair');
  await box.fails('folder-not-found', 'diff', 'a');
  git(moved, 'worktree', 'repair');
  expect(await changed('a')).toEqual(['work']);

  renameSync(box.project, repository);
  git(repository, 'worktree', 'repair');
  mkdirSync(box.project);
  expect(await box.ok('worktree', 'ls')).toMatchObject([{ repository, path: moved, state: 'ok', created: true }]);

  await box.ok('stop', 'a');
  rmSync(moved, { recursive: true });
  await box.fails('folder-not-found', 'worktree', 'rm', 'fix');
  await box.ok('worktree', 'rm', 'fix', '--force');
  expect(git(repository, 'worktree', 'list')).not.toContain(moved);
});

test('Claude Code keeps its conversation through a move and a rename, and forks into a worktree', async () => {
  const { box, git, commit, changed } = await withRepository(['claude']);
  await box.ok('run', '--key', 'a', '--worktree', 'fix', '--trust', 'one');
  const { cwd, conversationId } = await box.status('a');
  commit(cwd, 'work');
  const [near, far] = [join(box.root, 'near'), join(box.root, 'far')];
  git(box.project, 'worktree', 'move', cwd, near);
  git(box.project, 'branch', '-m', 'fix', 'renamed');
  await expect
    .poll(() => box.status('a'))
    .toMatchObject({ cwd: near, worktree: { branch: 'renamed' }, notice: expect.stringContaining('signalbox restart') });

  await box.killDaemon();
  git(box.project, 'worktree', 'move', near, far);
  expect(await box.ok('restart', 'a')).toMatchObject({ cwd: far, conversationId, resumed: true, notice: null });
  expect((await box.ask('a', 'two')).history).toEqual(['one']);
  expect(await changed('a')).toEqual(['work']);

  const fork = await box.ok('fork', 'a', 'b', '--worktree', 'second');
  expect(fork.worktree).toMatchObject({ branch: 'second', base: 'renamed' });
  expect(existsSync(join(fork.cwd, 'work'))).toBe(true);
  expect((await box.ask('b', 'three')).history).toEqual(['one', 'two']);
});

test('a tool that cannot resume in another folder says so, and loses nothing', async () => {
  const { box, git } = await withRepository(['copilot']);
  await box.ok('run', '--key', 'a', '--worktree', 'fix', '--trust', 'one');
  await box.fails('launch-mismatch', 'fork', 'a', '--worktree', 'second');
  const { cwd, conversationId } = await box.ok('stop', 'a');
  const moved = join(box.root, 'moved');
  git(box.project, 'worktree', 'move', cwd, moved);
  expect((await box.fails('worktree-moved', 'restart', 'a')).hint).toContain(`git worktree move ${moved} ${cwd}`);
  git(box.project, 'worktree', 'move', moved, cwd);
  expect(await box.ok('restart', 'a')).toMatchObject({ cwd, conversationId, resumed: true, notice: null });
  git(box.project, 'worktree', 'move', cwd, moved);
  expect(await box.ok('reset', 'a')).toMatchObject({ cwd: moved, resumed: false, notice: null });
});
