import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { referencePages } from '../scripts/reference.js';
import { TOOLS } from '../src/tools/index.js';

/** What each folder may import, besides itself and `protocol`. */
const MAY_IMPORT = {
  protocol: [],
  client: [],
  mcp: ['client'],
  cli: ['client'],
  web: ['client'],
  history: ['tools', 'store'],
  links: [],
  loader: [],
  hosts: ['links', 'store'],
  automation: ['delivery', 'sessions', 'tools', 'store'],
  daemon: [
    'automation',
    'client',
    'hosts',
    'links',
    'loader',
    'history',
    'gateway',
    'delivery',
    'sessions',
    'worktrees',
    'tools',
    'terminal',
    'store',
  ],
  gateway: ['links', 'store'],
  delivery: ['sessions', 'tools', 'store'],
  sessions: ['tools', 'terminal', 'worktrees', 'store'],
  worktrees: ['store'],
  tools: ['terminal', 'store'],
  terminal: [],
  store: [],
};

const sources = readdirSync('src', { recursive: true, encoding: 'utf8' })
  .filter((file) => /\.tsx?$/.test(file) && !file.endsWith('.test.ts'))
  .map((file) => ({ file, folder: file.split('/')[0], text: readFileSync(join('src', file), 'utf8') }));

test('each folder imports only what it may', () => {
  const broken = sources.flatMap(({ file, folder, text }) =>
    [...text.matchAll(/(from |import\(?\s?)'(\.[^']+)'/g)].flatMap(([, how, path]) => {
      const target = relative('.', join(dirname(file), path)).split('/')[0];
      const onDemand = folder === 'cli' && ['daemon', 'mcp'].includes(target) && how === 'import(';
      return onDemand || [folder, 'protocol', '..', ...MAY_IMPORT[folder]].includes(target) ? [] : `${file} -> ${target}`;
    }),
  );
  expect(broken).toEqual([]);
});

test('no folder but tools names an agent CLI', () => {
  const names = new RegExp(TOOLS.flatMap(({ name, release }) => (release ? name : [])).join('|'), 'i');
  expect(sources.filter(({ folder, text }) => folder !== 'tools' && names.test(text)).map(({ file }) => file)).toEqual([]);
});

test('a command starts without loading zod, SQLite, node:crypto or node:http', () => {
  const [daemon, cli] = ['daemon.js', 'signalbox.js'].map((file) => readFileSync(join('dist/code', file), 'utf8'));
  for (const heavy of ['ZodError', 'require("@photostructure/sqlite")', 'require("node:crypto")', 'require("node:http")'])
    expect([daemon.includes(heavy), cli.includes(heavy)], heavy).toEqual([true, false]);
});

test('the reference pages are what `npm run docs` writes', () => {
  for (const [path, text] of referencePages()) expect(readFileSync(path, 'utf8')).toBe(text);
});
