// The least that a terminal in a browser can be: frames to `send-keys`, and `%output` back. It prints its port.
import { spawn } from 'node:child_process';
import type { AddressInfo } from 'node:net';
import { WebSocketServer } from 'ws';
import { lineSplitter } from '../src/protocol/lines.js';

const [tmux = '', socket = '', session = ''] = process.argv.slice(2);
const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
server.on('listening', () => console.log((server.address() as AddressInfo).port));
server.once('connection', (viewer) => {
  const control = spawn(tmux, ['-S', socket, '-C', 'new-session', '-s', session, '/bin/bash', '--norc']);
  control.stdout.on(
    'data',
    lineSplitter((line) => void (line.includes('%output ') && viewer.send(line))),
  );
  viewer.on('message', (keys: Buffer) => control.stdin.write(`send-keys -H ${keys.toString('hex').replace(/../g, '$& ')}\n`));
  viewer.on('close', () => {
    control.stdin.end('kill-server\n');
    server.close();
  });
});
