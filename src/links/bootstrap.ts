// The script that a remote `sh` reads. It finds a Node.js, which asks for our package if it lacks it, and runs its bridge.
import { shellWord } from '../protocol/text.js';

/** Begins each line that is ours, among whatever the remote shell prints. */
export const MARK = '@signalbox-link@';

const LEAST_NODE = { major: 20, minor: 19 };

/** A shell that is no login shell has none of the version managers on its PATH. */
const NODE_FOLDERS = `"$NVM_DIR"/versions/node/*/bin ~/.nvm/versions/node/*/bin ~/.config/nvm/versions/node/*/bin
  ~/.volta/tools/image/node/*/bin ~/.asdf/installs/nodejs/*/bin ~/.local/share/mise/installs/node/*/bin ~/.nodenv/versions/*/bin
  ~/.local/share/fnm/node-versions/*/installation/bin ~/.fnm/node-versions/*/installation/bin ~/n/bin ~/.local/bin
  ~/.nix-profile/bin /usr/local/bin /opt/homebrew/bin /home/linuxbrew/.linuxbrew/bin /snap/bin`.replaceAll('\n', '');

/** The folder appears by one rename, so that a cut copy, or two at once, leaves no half of a package. */
const INSTALLER = `
const fs = require('fs'), path = require('path');
const say = (report) => fs.writeSync(1, '\\n${MARK}' + JSON.stringify(report) + '\\n');
const data = process.env.XDG_DATA_HOME || path.join(require('os').homedir(), '.local/share');
const folder = path.join(data, 'signalbox/managed', process.argv[1]);
async function install() {
  say({ needs: process.platform + '-' + process.arch });
  const packed = await new Promise((resolve) => {
    const chunks = [];
    process.stdin.on('data', (chunk) => chunks.push(chunk) && chunk.at(-1) === 10 && resolve(Buffer.concat(chunks)));
  });
  process.stdin.pause().removeAllListeners('data');
  const draft = folder + '.' + process.pid;
  try {
    for (const [name, mode, content] of JSON.parse(require('zlib').gunzipSync(Buffer.from(String(packed), 'base64')))) {
      fs.mkdirSync(path.dirname(path.join(draft, name)), { recursive: true, mode: 0o700 });
      fs.writeFileSync(path.join(draft, name), content, { mode, encoding: 'latin1' });
    }
    fs.renameSync(draft, folder);
  } catch (error) {
    if (fs.existsSync(draft)) fs.rmSync(draft, { recursive: true });
    if (!fs.existsSync(folder)) throw error;
  }
}
(fs.existsSync(folder) ? Promise.resolve() : install())
  .then(() => import(require('url').pathToFileURL(path.join(folder, 'dist/bridge.js'))))
  .catch((error) => {
    say({ error: { code: 'internal', message: 'Signalbox cannot be installed in ' + folder + ': ' + error.message, hint: null } });
    process.exit(1);
  });`;

/** One compound command, so that the shell has read all of it before anything else reads its input. */
export function bootstrapScript(parcelName: string): string {
  const { major, minor } = LEAST_NODE;
  const hint = `Install Node.js ${major}.${minor} or later there.`;
  const error = { code: 'internal', message: `Node.js ${major}.${minor} or later is missing: %s.`, hint };
  return `{
  old=
  try() {
    [ -x "$1" ] || return
    version=$("$1" --version </dev/null 2>/dev/null | tr -cd 'v0-9.')
    case $version in v[0-9]*.[0-9]*.*) ;; *) return ;; esac
    numbers=\${version#v}; rest=\${numbers#*.}
    [ $((\${numbers%%.*} * 1000 + \${rest%%.*})) -ge ${major * 1000 + minor} ] && exec "$1" -e ${shellWord(INSTALLER)} ${shellWord(parcelName)}
    old="it has only $version"
  }
  try "$(command -v node)"
  for folder in ${NODE_FOLDERS}; do try "$folder/node"; done
  try "$("\${SHELL:-sh}" -lc 'command -v node' </dev/null 2>/dev/null | grep /node | tail -n 1)"
  printf ${shellWord(`\\n${MARK}${JSON.stringify({ error })}\\n`)} "\${old:-none is on its PATH, or under nvm and the like}"
  exit 1
}
`;
}
