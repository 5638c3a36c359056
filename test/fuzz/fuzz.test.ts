import { execFile } from 'node:child_process';
import { expect, test } from 'vitest';

const ROUNDS = Number(process.env.FUZZ_ROUNDS ?? 1);

const fuzz = (megabytes, ...targets) =>
  new Promise((resolve) => {
    const args = [`--max-old-space-size=${megabytes}`, '--import=tsx', 'test/fuzz/main.ts', ...targets];
    execFile(process.execPath, args, (error, stdout, stderr) => resolve(stdout + (error ? stderr : '')));
  });

test('no parser crashes, hangs or hoards on hostile input', { timeout: 300_000 * ROUNDS }, async () => {
  expect(await fuzz(256)).toMatch(/^([a-z ]+: ok\n)+$/);
});

test('the fuzzer fails a parser that backtracks, one that throws, and one that hoards', async () => {
  const report = await fuzz(128, 'backtracks', 'throws', 'hoards');
  expect(report).toMatch(/^backtracks: .*(over the cap on time|timed out).*^throws: .*URIError.*^hoards: .*out of memory/ms);
});
