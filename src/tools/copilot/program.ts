// npm installs a loader that runs the real program as its child. On SIGHUP the loader ends at once, while the program
// still writes its conversation, so a session would be taken for stopped too early. We run the program itself.
import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename } from 'node:path';

/** The program behind npm's loader, if exactly one build is installed beside it; otherwise `executable` itself. */
export function programOf(executable: string): string {
  const loader = realpathSync(executable);
  if (basename(loader) !== 'npm-loader.js') return executable;
  const [only, other] = [process.platform, `${process.platform}musl`].flatMap((platform) => {
    try {
      return createRequire(loader).resolve(`@github/copilot-${platform}-${process.arch}`);
    } catch {
      return [];
    }
  });
  return only && !other ? only : executable;
}
