#!/usr/bin/env node
// The `signalbox` program.
import { systemCode } from '../protocol/errors.js';
import { complete } from './complete.js';
import { main } from './program.js';

// A reader such as `head` may leave early.
process.stdout.on('error', (error) => {
  if (systemCode(error) !== 'EPIPE') throw error;
});

const argv = process.argv.slice(2);
if (argv[0] === '__complete') for (const word of await complete(argv.slice(1), process.env)) console.log(word);
else process.exitCode = await main(argv, process.env);
