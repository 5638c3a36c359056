import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe'] });

/** A copy of the working tree, so that packing it rebuilds nothing that other tests use. */
function copyOfCheckout() {
  const dir = mkdtempSync(join(tmpdir(), 'signalbox-install-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const files = run('.', 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0').filter(existsSync);
  for (const file of files) cpSync(file, join(dir, 'source', file));
  return { dir, source: join(dir, 'source') };
}

function expectMainJob(program) {
  const [, manual] = /The manual is in (.*)/.exec(run('.', program, '--help'));
  expect(existsSync(join(manual, 'cli.md'))).toBe(true);
  const shown = run('.', process.execPath, '--import', 'tsx', 'scripts/demo.ts', program);
  expect(shown).toContain('received 2 prompts: "fix the failing test", "now add a test".');
}

test('the packed package installs with no scripts, runs the main job, and exports a typed client', () => {
  const { dir, source } = copyOfCheckout();
  symlinkSync(join(process.cwd(), 'node_modules'), join(source, 'node_modules'));
  const tarball = run(source, 'npm', 'pack', '--loglevel=error', '--pack-destination', dir).trim().split('\n').at(-1);
  writeFileSync(join(dir, 'package.json'), '{"type":"module"}');
  run(dir, 'npm', 'install', '--engine-strict', '--ignore-scripts', `./${tarball}`);
  expectMainJob(join(dir, 'node_modules/.bin/signalbox'));

  const program = `import { connect, resolveKey } from 'signalbox';
    export async function typed() {
      const client = await connect();
      const reply: string | null = (await client.call('chat.send', { ...resolveKey('a'), text: 'hi' })).reply;
      // @ts-expect-error: a send needs its text
      await client.call('chat.send', { key: 'a' });
      return reply;
    }`;
  writeFileSync(join(dir, 'program.ts'), program);
  expect(
    run(dir, join(process.cwd(), 'node_modules/.bin/tsc'), '--noEmit', '--strict', '--module', 'nodenext', 'program.ts'),
  ).toBe('');
  expect(run(dir, process.execPath, '-e', "import('signalbox').then((s) => console.log(s.resolveKey('x', 'ops').key))")).toBe(
    'agent:ops:x\n',
  );
});

test('a git URL installs globally, and runs the main job', () => {
  const { dir, source } = copyOfCheckout();
  const git = (...args) => run(source, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args);
  git('init');
  git('add', '.');
  git('commit', '-m', 'Copy');
  run(dir, 'npm', 'install', '--global', '--prefix', join(dir, 'prefix'), `git+file://${source}`);
  expectMainJob(join(dir, 'prefix/bin/signalbox'));
});
