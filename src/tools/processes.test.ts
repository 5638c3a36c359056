import { expect, test } from 'vitest';
import { opens } from './processes.js';

test.each([
  ['/usr/bin/tool -r ID', true],
  ['tool --resume=ID', true],
  ['/usr/bin/node --max-old-space-size=1 /usr/bin/tool --yolo --resume ID', true],
  ['tool -r ID2', false],
  ['tool ID', false],
  ['tool -r ID --fork', false],
  ['tool -- -r ID', false],
  ['grep tool -r ID', false],
  ['node other tool -r ID', false],
  ['', false],
])('a command line opens a conversation only by that program and flag: %s', (line, expected) => {
  expect(opens(line.split(' '), /^tool$/, ['-r', '--resume'], 'ID')).toBe(expected);
});
