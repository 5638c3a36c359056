// Two machines on one: the home daemon in namespaces of its own, and each kind of link from it to another sandbox.
// That one stays in ours, where its scripted model listens.
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { networkInterfaces } from 'node:os';
import { dirname, join } from 'node:path';
import type { Sandbox } from '../src/daemon/sandbox.js';
import { findHome } from '../src/protocol/home.js';
import { shellWord } from '../src/protocol/text.js';
import type { LinkKind } from '../src/protocol/types.js';
import { readText } from '../src/tools/files.js';
import { systemProgram } from './system.js';
import { openWire } from './wire.js';

export const LINKS: LinkKind[] = ['paired', 'ssh', 'exec', 'nats'];

/** Only a network that is ours to change gets our addresses: one with no interface but loopback and these. */
export const networkIsOurs = () =>
  process.getuid?.() === 0 && Object.keys(networkInterfaces()).every((name) => /^(lo|sbx\d+)$/.test(name));

export interface Link {
  /** What follows `host add NAME`, with a fresh pairing link where one is needed. */
  args(): Promise<string[]>;
  /** Breaks every connection, dropping what is on its way. */
  cut(): void;
  /** Passes nothing and closes nothing, until it is called with false. */
  freeze(frozen: boolean): void;
  /** All that a broker or a wiretap would have seen. */
  seen: Buffer[];
}

const write = (path: string, text: string, mode = 0o600) => {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode });
  return path;
};

export async function freePort(address: string): Promise<number> {
  const server = createServer().listen(0, address);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export async function joinMachines(home: Sandbox, { tapped = true } = {}) {
  const cleanups: (() => unknown)[] = [];

  /** Resolves once it has printed `ready`. */
  async function serve(ready: string, program: string, ...args: string[]): Promise<ChildProcess> {
    const child = spawn(program, args, { env: { PATH: '/usr/bin:/bin' } });
    const exited = once(child, 'exit');
    cleanups.push(() => child.kill() && exited);
    let output = '';
    await new Promise((resolve, reject) => {
      const hear = (data: Buffer) => {
        output = (output + data).slice(-4000);
        if (output.includes(ready)) resolve(undefined);
      };
      for (const stream of [child.stdout, child.stderr]) stream.on('data', hear);
      void exited.then(() => reject(new Error(`${program} ended: ${output}`)));
    });
    return child;
  }

  const { pid = 0 } = await serve('made', 'unshare', '--net', '--mount', 'sh', '-c', 'echo made; exec cat');
  const inHome = ['-t', `${pid}`, '--net', '--mount'];
  const subnet = `10.${(pid >> 8) & 255}.${pid & 255}`;
  const [address, ip] = [`${subnet}.1`, systemProgram('ip')];
  const ours = [
    `link add sbx${pid} type veth peer name eth0 netns ${pid}`,
    `addr add ${address}/30 dev sbx${pid}`,
    `link set sbx${pid} up`,
  ];
  execFileSync(ip, ['-batch', '-'], { input: ours.join('\n') });
  execFileSync('nsenter', [...inHome, ip, '-batch', '-'], {
    input: `link set lo up\naddr add ${subnet}.2/30 dev eth0\nlink set eth0 up`,
  });
  execFileSync('nsenter', [...inHome, join(home.bin, 'signalbox'), 'daemon', 'start'], { env: home.env });

  /** Untapped, the link goes straight to the port. */
  async function wire(target: number) {
    const { close, port, ...controls } = await openWire(address, target);
    cleanups.push(close);
    return { ...controls, port: tapped ? port : target };
  }

  const configure = (sandbox: Sandbox, toml: string, first = false) => {
    const { config } = findHome(sandbox.env);
    const before = readText(config) ?? '';
    write(config, first ? `${toml}\n${before}` : `${before}\n${toml}\n`);
  };
  async function invitation(other: Sandbox, via: string): Promise<string> {
    const { code, stdout, stderr } = await other.run(['pair', '--via', via]);
    if (code) throw new Error(stderr);
    return stdout.trim();
  }

  const links: Record<LinkKind, (other: Sandbox) => Promise<Link>> = {
    async paired(other) {
      const port = await freePort(address);
      configure(other, `listen = "${address}:${port}"`, true);
      const link = await wire(port);
      return { ...link, args: async () => [(await invitation(other, 'listen')).replace(`:${port}/`, `:${link.port}/`)] };
    },

    /** An unprivileged sshd, whose one user has the sandbox for a home, and gets its tools from a noisy profile. */
    async ssh(other) {
      const [port, dir] = [await freePort(address), join(other.root, 'ssh')];
      const [hostKey = '', userKey = ''] = ['host', 'user'].map((name) => {
        mkdirSync(dir, { recursive: true });
        execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', name, '-f', join(dir, name)], { env: home.env });
        return join(dir, name);
      });
      const exports = Object.entries(other.env)
        .filter(([name]) => name !== 'SIGNALBOX_PORT')
        .map(([name, value]) => `export ${name}=${shellWord(value)}`);
      write(join(other.home, '.profile'), `echo 'Welcome {"to": "build"}'\n${exports.join('\n')}\n`);
      write(join(other.home, '.bashrc'), 'printf "You have mail.\\n{no line end"; echo warning >&2\n');
      const settings = [
        `ListenAddress ${address}:${port}`,
        `HostKey ${hostKey}`,
        `AuthorizedKeysFile ${userKey}.pub`,
        'StrictModes no',
        'PidFile none',
      ];
      const config = write(join(dir, 'sshd_config'), [...settings, `SetEnv PATH=${other.bin}:/usr/bin:/bin`].join('\n'));
      const passwd = write(join(dir, 'passwd'), `worker:*:1000:1000::${other.home}:/bin/bash\n`);
      const script = 'mount --bind "$0" /etc/passwd && exec unshare --map-user=1000 --map-group=1000 "$1" -D -e -f "$2"';
      await serve('Server listening', 'unshare', '--mount', 'sh', '-c', script, passwd, systemProgram('sshd'), config);

      const link = await wire(port);
      const known = write(join(home.home, '.ssh/known_hosts'), `[${address}]:${link.port} ${readFileSync(`${hostKey}.pub`)}`);
      const alias = [
        `HostName ${address}`,
        `Port ${link.port}`,
        'User worker',
        `IdentityFile ${userKey}`,
        `UserKnownHostsFile ${known}`,
      ];
      const userConfig = write(join(home.home, '.ssh/config'), `Host buildbox\n${alias.join('\n')}\n`);
      // ssh looks for its config in the account's home, not in $HOME.
      write(join(home.bin, 'ssh'), `#!/bin/sh\nexec ${systemProgram('ssh')} -F ${userConfig} "$@"\n`, 0o755);
      return { ...link, args: async () => ['--ssh', 'buildbox'] };
    },

    /** As `docker exec -i` does: another namespace, and that machine's environment. */
    async exec(other) {
      const pidFile = join(other.root, 'exec.pid');
      const env = Object.entries(other.env).map(([name, value]) => shellWord(`${name}=${value}`));
      const script = `#!/bin/sh\n[ -e ${pidFile}.frozen ] && exit 1\necho $$ >${pidFile}\nexec nsenter -t ${process.pid} --net --mount env -i ${env.join(' ')} "$@"\n`;
      const command = write(join(other.root, 'enter'), script, 0o755);
      const signal = (name: string) => {
        try {
          const target = Number(readFileSync(pidFile, 'utf8'));
          if (target > 0 && readFileSync(`/proc/${target}/environ`, 'utf8').includes(other.home)) process.kill(target, name);
        } catch {
          // It has gone already.
        }
      };
      const freeze = (frozen: boolean) => {
        execFileSync(frozen ? 'touch' : 'rm', [`${pidFile}.frozen`]);
        signal(frozen ? 'SIGSTOP' : 'SIGKILL');
      };
      return { args: async () => ['--exec', command], cut: () => signal('SIGKILL'), freeze, seen: [] };
    },

    nats: (other) => bus(other, false),
  };

  /** With a password, and if `secure` with TLS too. */
  async function bus(other: Sandbox, secure: boolean): Promise<Link> {
    const port = await freePort(address);
    const [cert, key] = [join(other.root, 'bus.pem'), join(other.root, 'bus.key')];
    const subject = ['-subj', '/CN=bus', '-addext', `subjectAltName=IP:${address}`, '-keyout', key, '-out', cert];
    if (secure) execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', ...subject], { stdio: 'ignore' });
    const flags = [
      '-a',
      address,
      '-p',
      `${port}`,
      '--user',
      'fleet',
      '--pass',
      'dummy',
      ...(secure ? ['--tls', '--tlscert', cert, '--tlskey', key] : []),
    ];
    await serve('Server is ready', systemProgram('nats-server'), ...flags);
    const link = await wire(port);
    const table = (at: number) =>
      `[nats]\nurl = "${secure ? 'tls' : 'nats'}://${address}:${at}"\nuser = "fleet"\npassword = "dummy"${secure ? `\nca = "${cert}"` : ''}`;
    configure(other, table(port));
    configure(home, table(link.port));
    return { ...link, args: async () => ['--nats', (await invitation(other, 'nats')).replace(`:${port}/`, `:${link.port}/`)] };
  }

  return {
    ...{ address, links, bus },
    /** From now on the home machine has `folder` at `path`, and the other machine what was there. */
    shadow: (path: string, folder: string) => execFileSync('nsenter', [...inHome, 'mount', '--bind', folder, path]),
    async close() {
      await home.run(['daemon', 'stop']);
      for (const cleanup of cleanups.reverse()) await cleanup();
    },
  };
}
