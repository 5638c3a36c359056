// The child that fuzzes, so that a cap on its memory ends nothing else. It prints a line for each target that it is given.
import { createRequire } from 'node:module';
import { CONTROLS } from './controls.js';
import { PARSERS } from './parsers.js';
import { fuzz } from './runner.js';
import { READERS } from './tools.js';

// The build gives every module one.
globalThis.require = createRequire(import.meta.url);

const targets = { ...PARSERS, ...READERS, ...CONTROLS };
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys({ ...PARSERS, ...READERS });
for (const name of names) {
  process.stdout.write(`${name}: `);
  await fuzz(targets[name], Number(process.env.SEED ?? 7420), Number(process.env.FUZZ_ROUNDS ?? 1)).then(
    () => console.log('ok'),
    (error) => console.log(error.message),
  );
}
process.exit();
