// OpenCode 2, whose conversations history reads and deletes. Its own package would install three builds for each processor.
import { join } from 'node:path';
import { installPackage } from '../../sandbox/install.js';

export function installOpenCode2(): string {
  const id = `@opencode/cli-linux-${process.arch}`;
  return join(installPackage('opencode2', id, '2.2.5'), '../..', id, 'bin/opencode');
}
