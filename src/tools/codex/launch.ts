// What runs in the pane: a private app server, the terminal UI as its client, and a script that ends each with the other.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellWord } from '../../protocol/text.js';
import type { Launch, Opening, Plan, Settings } from '../tool.js';
import { divideArgs } from './args.js';
import { startHook } from './opened.js';

/** The UI gives up at once if the server is not listening, and sh has no way to wait for a file. */
const CHECK_SECONDS = 0.05;

/** The tool makes this a link to a socket in a short, private folder of its own, so its length does not matter. */
export const socketIn = (dir: string) => join(dir, 'server.sock');

function openingArgs(opening: Opening): string[] {
  if (opening.kind === 'fresh') return [];
  return opening.kind === 'fork' ? ['fork', opening.from] : ['resume', opening.id];
}

// On SIGHUP the server waits for its turn to finish, for ever if a dialog is open. Only a further SIGTERM ends it.
// That is a subshell's job, so that it is done even if the script itself is killed.
// The UI runs in the background too: a closing terminal signals only the script, whose trap would wait for a foreground command.
const script = (dir: string, server: string[], ui: string[]) => `
log=${shellWord(join(dir, 'server.log'))}
ending=
trap 'ending=1' HUP TERM
(
  trap 'ending=1' HUP TERM
  ${server.map(shellWord).join(' ')} </dev/null >"$log" 2>&1 &
  server=$!
  [ "$ending" ] || wait $server
  while kill -TERM $server; do command -p sleep ${CHECK_SECONDS}; done
  kill -TERM 0
) 2>/dev/null &
keeper=$!
until [ "$ending" ] || [ -S ${shellWord(socketIn(dir))} ]; do command -p sleep ${CHECK_SECONDS}; done 2>/dev/null
if [ "$ending" ]; then
  command -p tail -n 15 "$log"
  status=1
else
  exec 3<&0
  ${ui.map(shellWord).join(' ')} <&3 3<&- &
  wait $!
  status=$?
fi
trap '' HUP TERM
kill -TERM $keeper 2>/dev/null
wait
exit $status
`;

export function planLaunch({ dir, executable, opening, cwd }: Launch, { model, role, args }: Settings): Plan {
  const address = `unix://${socketIn(dir)}`;
  const given = divideArgs(args, opening.kind === 'fresh');
  const settings = [...startHook(dir), ...(role ? [`developer_instructions=${JSON.stringify(role)}`] : [])];
  const server = [executable, 'app-server', '--listen', address, ...given.server, ...settings.flatMap((one) => ['-c', one])];
  const ui = [
    ...[executable, ...openingArgs(opening), ...given.ui, '--remote', address, '--cd', cwd],
    ...['-c', 'tui.terminal_title=["run-state","thread-id"]'],
    ...(model ? [`--model=${model}`] : []),
  ];
  const path = join(dir, 'run.sh');
  writeFileSync(path, script(dir, server, ui), { mode: 0o600 });
  return { argv: ['/bin/sh', path] };
}
