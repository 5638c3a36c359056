// The `signalbox` program.
import { EXIT, systemCode } from '../protocol/errors.js';
import { complete } from './complete.js';
import { main } from './program.js';

// A reader such as `head` may leave early.
process.stdout.on('error', (error) => {
  if (systemCode(error) !== 'EPIPE') throw error;
});

async function run(argv: string[]): Promise<void> {
  // A command that is left waiting for nothing has not succeeded.
  process.exitCode = EXIT.failed;
  process.exitCode = await (argv[0] === '__complete' ? printCompletions(argv.slice(1)) : main(argv, process.env));
}

async function printCompletions(words: string[]): Promise<number> {
  for (const word of await complete(words, process.env)) console.log(word);
  return EXIT.ok;
}

void run(process.argv.slice(2));
