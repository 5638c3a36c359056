// The daemon as a service of systemd or launchd: the file that describes it, and the commands that control it. Pure.
import { createHash } from 'node:crypto';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { type Environment, findHome } from '../protocol/home.js';

export interface Unit {
  name: string;
  path: string;
  text: string;
  /** Each is a program and its arguments. */
  load: string[][];
  start: string[];
  unload: string[];
  /** Where to look if it does not start. */
  logs: string;
}

/** What says where the home and the tools are. No other variable is written down, since it may be a key. */
const KEPT = /^(HOME|PATH|SHELL|LANG|LC_(ALL|CTYPE)|SIGNALBOX_PORT|XDG_(STATE|CONFIG|DATA)_HOME)$/;

const systemdWord = (text: string) =>
  `"${text
    .replace(/["\\]/g, '\\$&')
    .replaceAll('%', '%%')
    .replace(/[\x00-\x1f\x7f]/g, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`)}"`;

// The colon before the program turns off the expansion of variables in its arguments.
const systemdText = ([program, ...args]: string[], variables: string[][]) => `[Unit]
Description=Signalbox
StartLimitIntervalSec=60
StartLimitBurst=10

[Service]
ExecStart=${[`:${program}`, ...args].map(systemdWord).join(' ')}
${variables.map(([name, value]) => `Environment=${systemdWord(`${name}=${value}`)}`).join('\n')}
Restart=on-failure
RestartSec=1
# tmux and its tools share the daemon's control group, and must outlive it.
KillMode=process
OOMPolicy=continue
TasksMax=infinity

[Install]
WantedBy=default.target
`;

const xml = (text = '') => text.replace(/[&<>\r]/g, (character) => `&#${character.charCodeAt(0)};`);

const launchdText = (label: string, argv: string[], variables: string[][], log: string) => `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>${label}</string>
  <key>ProgramArguments</key>
  <array>
${argv.map((word) => `    <string>${xml(word)}</string>`).join('\n')}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
${variables.map(([name, value]) => `    <key>${name}</key><string>${xml(value)}</string>`).join('\n')}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>AbandonProcessGroup</key><true/>
  <key>ProcessType</key><string>Interactive</string>
  <key>StandardErrorPath</key><string>${xml(log)}</string>
</dict>
</plist>
`;

/** `argv` runs the daemon in the foreground. Each home has a service of its own. */
export function unitFor(platform: string, env: Environment, argv: string[], uid: number): Unit {
  const [{ dir }, userHome] = [findHome(env), env.HOME || homedir()];
  const isUsual = dir === findHome({ HOME: userHome }).dir;
  const name = isUsual ? 'signalbox' : `signalbox-${createHash('sha256').update(dir).digest('hex').slice(0, 8)}`;
  const variables = Object.entries(env).flatMap(([key, value]) => (value && KEPT.test(key) ? [[key, value]] : []));
  if (env.SIGNALBOX_HOME) variables.push(['SIGNALBOX_HOME', dir]);

  if (platform === 'darwin') {
    const [path, logs, target] = [
      join(userHome, 'Library/LaunchAgents', `${name}.plist`),
      join(dir, 'service.log'),
      `gui/${uid}/${name}`,
    ];
    return {
      ...{ name, path, logs, text: launchdText(name, argv, variables, logs) },
      load: [['launchctl', 'bootstrap', `gui/${uid}`, path]],
      start: ['launchctl', 'kickstart', target],
      unload: ['launchctl', 'bootout', target],
    };
  }
  const systemctl = (...args: string[]) => ['systemctl', '--user', ...args];
  return {
    name,
    path: join(env.XDG_CONFIG_HOME || join(userHome, '.config'), 'systemd/user', `${name}.service`),
    text: systemdText(argv, variables),
    load: [systemctl('daemon-reload'), systemctl('enable', '--now', name)],
    start: systemctl('start', name),
    unload: systemctl('disable', '--now', name),
    logs: `\`journalctl --user -u ${name}\``,
  };
}
