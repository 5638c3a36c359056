// Two hosts with a few sessions at work, for the web demo and the screenshots. The tool is the real Claude Code;
// the model is scripted, and the stored conversations are made up.
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Sandbox } from '../src/daemon/sandbox.js';
import { findHome } from '../src/protocol/home.js';
import { openSandbox } from './sandbox.js';
import { systemProgram } from './system.js';
import { type Turn, writeConversation } from './transcript.js';

const BEFORE = `export async function retry<T>(attempt: () => Promise<T>, tries = 5): Promise<T> {
  for (let n = 0; ; n++) {
    try {
      return await attempt();
    } catch (error) {
      if (n === tries) throw error;
      await sleep(1000);
    }
  }
}
`;
const AFTER = BEFORE.replace(
  'await sleep(1000);',
  'const ceiling = Math.min(30_000, 250 * 2 ** n);\n      await sleep(Math.random() * ceiling);',
);

const FIX: Turn = [
  'Checkout floods the payment gateway after an outage. Find out why, and fix it.',
  [
    ['grep -rn "retry(" src', 'src/checkout.ts:41:  return retry(() => gateway.charge(order));'],
    ['cat src/retry.ts', BEFORE],
    ['npm test -- retry', 'Tests  6 passed (6)'],
  ],
  `Every client retries after **exactly one second**, so they all come back together. \`retry\` now backs off, with jitter:

\`\`\`ts
const ceiling = Math.min(30_000, 250 * 2 ** n);
await sleep(Math.random() * ceiling);
\`\`\`

- Waits grow from 250 ms to at most 30 s.
- The six tests of \`src/retry.ts\` pass.`,
];

const PAST = [
  'Add an index for the orders-by-customer query',
  'Why does the image build take nine minutes?',
  'Move the session cookie to SameSite=Strict',
  'Write a migration for the refunds table',
  'Find the leak in the webhook worker',
  'Upgrade the test runner and fix what breaks',
  'Explain how invoices get their numbers',
];

function put(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

function furnish({ home, project, env }: Sandbox, firstDay: number) {
  const [api, site] = [join(project, 'acme/api'), join(project, 'acme/storefront')];
  const git = (...args: string[]) =>
    execFileSync(systemProgram('git'), ['-c', 'user.name=Demo', '-c', 'user.email=demo@example.com', ...args], { cwd: api, env });
  put(join(site, 'README.md'), '# Storefront\n');
  put(join(api, 'src/retry.ts'), BEFORE);
  for (const args of [
    ['init', '-qb', 'main'],
    ['add', '.'],
    ['commit', '-qm', 'Begin'],
  ])
    git(...args);
  put(join(api, 'src/retry.ts'), AFTER);
  put(findHome(env).config, '[agents.reviewer]\nrole = "Review; never edit."\n');
  for (let day = firstDay; day < 30; day += 2) {
    const turn: Turn = [PAST[day % PAST.length] ?? '', FIX[1], 'This conversation is made up for the demo.'];
    const model = day % 3 ? 'claude-sonnet-5-5' : 'claude-opus-5-5';
    writeConversation(home, day % 4 < 2 ? api : site, [turn], {
      endedAt: Date.now() - day * 86_400_000,
      model,
      size: 4 + ((day * 7) % 17),
    });
  }
  return { api, site };
}

/** Exit code 5 is a dialog, which is what some of these are for. */
const runner =
  (sandbox: Sandbox) =>
  async (...args: string[]) => {
    const { code, stdout } = await sandbox.run(['--json', ...args]);
    if (code !== 0 && code !== 5) throw new Error(`signalbox ${args.join(' ')}: ${stdout}`);
    return JSON.parse(stdout);
  };

async function populate(home: Sandbox, build: Sandbox): Promise<void> {
  const [run, { api, site }, far] = [runner(home), furnish(home, 1), furnish(build, 2)];
  const fix = writeConversation(home.home, api, [FIX]);
  await run('host', 'add', 'build', (await runner(build)('pair')).link, '--label', 'Build box');
  const start = async (key: string, cwd: string, label: string, ...flags: string[]) => {
    await run('new', key, '--cwd', cwd, '--trust', ...flags);
    await run('label', key, label);
  };
  await run('history', 'index');
  await run('history', 'resume', fix, 'retry', '--trust');
  await run('label', 'retry', 'Fix the retry storm');
  await run('send', 'retry', 'Now commit it.\nRUN git commit -am "Back off with jitter"', '--wait');
  await start('theme@build', far.site, 'Restyle the buttons');
  await run('send', 'theme@build', 'ASK', '--wait');
  await start('e2e@build', far.api, 'Deflake the end-to-end tests', '--worktree', 'deflake');
  await run('send', 'e2e@build', 'SLOW 3000');
  await run('send', 'e2e@build', 'Then list the slowest ten.');
  await start('agent:reviewer:global', api, 'Nightly review');
  await run('send', 'agent:reviewer:global', "Review yesterday's commits.", '--cron', '0 6 * * *');
  await start('shell', site, 'Dev shell', '--tool', 'shell');
}

export async function openShowcase() {
  const [home, build] = [await openSandbox(['claude']), await openSandbox(['claude'])];
  const close = () => Promise.all([home.close(), build.close()]);
  await populate(home, build).catch(async (error) => {
    await close();
    throw error;
  });
  return { home, close, link: async (): Promise<string> => (await runner(home)('open', '--print')).link };
}
