// The main job, with no account: the real Claude Code in a throwaway home, against the scripted model.
// An argument names another `signalbox` program to show, such as an installed one. `--web` shows the web app instead.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { installTool } from '../sandbox/install.js';
import { continueOffline } from '../sandbox/network.js';
import { openSandbox } from '../sandbox/sandbox.js';
import { shellWord } from '../src/protocol/text.js';

if (process.argv.includes('--web')) await (await import('./demo-web.js')).demoWeb();

continueOffline(() => {
  installTool('claude');
  process.on('SIGINT', () => undefined);
});

console.log('This is the real Claude Code, in a throwaway home. The model is scripted: it answers "ECHO" and your words.');
const sandbox = await openSandbox(['claude'], process.argv[2]);
// Ctrl-C ends the command that is showing, and then the clean-up runs.
process.on('SIGINT', () => undefined);

async function show(...args: string[]): Promise<void> {
  console.log(`\n$ signalbox ${args.map(shellWord).join(' ')}`);
  const env = { ...sandbox.env, TERM: process.env.TERM, NO_COLOR: process.env.NO_COLOR };
  const [code] = await once(
    spawn(join(sandbox.bin, 'signalbox'), args, { stdio: 'inherit', env, cwd: sandbox.project }),
    'close',
  );
  if (code !== 0) throw new Error(`signalbox ${args[0]} ended with ${code}`);
}

try {
  await show('run', '--key', 'fix', 'fix the failing test');
  await show('send', 'fix', 'now add a test', '--id', 'step-2', '--wait');
  console.log('\nThe same send again, as a script would retry it:');
  await show('send', 'fix', 'now add a test', '--id', 'step-2', '--wait');
  await show('ls');
  await show('peek', 'fix');
  const prompts = (await sandbox.arrivals()).map(({ prompt }) => JSON.stringify(prompt));
  console.log(`\nThe scripted model received ${prompts.length} prompts: ${prompts.join(', ')}.`);
  console.log('To see the web app with a few sessions running: npm run demo -- --web');
  if (process.stdin.isTTY) {
    console.log('\nPress Enter to open the live terminal. There, try "RUN touch x" or "ASK"; Ctrl-b d leaves it.');
    await once(process.stdin, 'data');
    process.stdin.pause();
    await show('attach', 'fix');
  }
} finally {
  await sandbox.close();
}
