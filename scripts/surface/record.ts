// Records the public surface, unless that would record a break.
import { writeFileSync } from 'node:fs';
import { readText } from '../../src/tools/files.js';
import { currentSurface } from './current.js';
import { breaks } from './shapes.js';

const [path = 'test/promises/surface.json'] = process.argv.slice(2);
const [recorded, surface] = [readText(path), currentSurface()];
const broken = recorded === undefined ? [] : breaks(JSON.parse(recorded), surface);
if (broken.length) {
  console.error(`${broken.join('\n')}\n\nThat would break what ${path} promises, so it was left as it is.`);
  process.exit(1);
}

// One place a line, so that a diff reads as a list of additions.
const sides = Object.entries(surface).map(([side, places]) => {
  const lines = Object.entries(places).map((entry) => entry.map((part) => JSON.stringify(part)).join(': '));
  return `"${side}": {\n${lines.join(',\n')}\n}`;
});
writeFileSync(path, `{\n${sides.join(',\n')}\n}\n`);
