import { expect, test } from 'vitest';
import { faultOf } from './version.js';

test('only tmux 3.2 is warned of', () => {
  const versions = ['tmux 3.2', 'tmux 3.2a', 'tmux 3.3a', 'tmux 3.20', 'tmux next-3.7'];
  expect(versions.filter(faultOf)).toEqual(['tmux 3.2', 'tmux 3.2a']);
});
