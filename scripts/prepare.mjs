// npm's `prepare` step: builds, and repairs what npm itself breaks in a global install from a git URL.
import { existsSync, readdirSync, realpathSync, renameSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

// There npm prepares its temporary clone with a second global install, which sets the real target aside and links the
// clone in its place. The clone is then deleted, and the install with it. So the target is put back.
const { _PACOTE_NO_PREPARE_: inGitInstall, npm_config_global: global, npm_config_global_prefix: prefix } = process.env;
if (inGitInstall && global === 'true' && prefix) {
  const modules = join(prefix, 'lib/node_modules');
  const target = join(modules, 'signalbox');
  if (existsSync(target) && realpathSync(target) === process.cwd()) {
    const [setAside] = readdirSync(modules).filter((name) => name.startsWith('.signalbox-'));
    if (setAside) {
      unlinkSync(target);
      renameSync(join(modules, setAside), target);
    }
  }
}
await import('./build.mjs');
