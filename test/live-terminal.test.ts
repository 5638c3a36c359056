import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { localClient } from '../src/client/socket.js';
import { bracketed } from '../src/terminal/keys.js';
import { readText } from '../src/tools/files.js';
import { withSession } from './support/box.js';
import { view } from './support/viewer.js';

const agrees = (box, viewer) =>
  expect.poll(async () => [viewer.text(), await box.screen('a')]).toSatisfy(([seen, shown]) => seen === shown);

test('the first bytes give the screen, its colours, the cursor, the modes, and the screen under the alternate one', async () => {
  const { box } = await withSession('shell');
  const draw = String.raw`\e[?1049h\e[?1h\e=\e[?1002h\e[?1006h\e[H\e[1;38;2;1;2;3m漢é\e[m \e(0q\e(B\e[3;9r\e[5;7H\e[3`;
  await box.ok('send', 'a', `seq 100; printf '${draw}'; read -s; printf '1mred\\e[m'; read -s; printf '\\e[r\\e[?1049l'`);
  await box.shows('a', '漢é');
  const viewer = await view(box.client(), 'a', { cols: 120, rows: 40 });
  await viewer.shows('漢é ─');
  const { buffer, modes } = viewer.screen;
  expect(buffer.active).toMatchObject({ type: 'alternate', cursorX: 6, cursorY: 4 });
  expect(buffer.active.getLine(0).getCell(0).getFgColor()).toBe(0x010203);
  expect(modes).toMatchObject({ applicationCursorKeysMode: true, applicationKeypadMode: true, mouseTrackingMode: 'drag' });
  expect(modes).toMatchObject({ bracketedPasteMode: true, wraparoundMode: true });

  // The paint was taken in the middle of a sequence.
  viewer.input('\r');
  await viewer.shows('      red');
  expect(buffer.active.getLine(4).getCell(6).getFgColor()).toBe(1);
  viewer.input('\r');
  await viewer.shows('99\n100');
  await agrees(box, viewer);
  expect(viewer.scrollback()).toEqual(expect.arrayContaining(['1', '50']));
});

test('a viewer that joins in the middle of output misses none of it and sees none twice', async () => {
  const { box } = await withSession('shell');
  await box.ok('send', 'a', 'n=0; until [ -e stop ]; do printf "é$((n++)) "; sleep 0.01; done; echo; echo "over"d');
  const [client, viewers] = [box.client(), []];
  for (let n = 0; n < 8; n++) viewers.push(await view(client, 'a', { cols: 120, rows: 40 }));
  box.write(join(box.project, 'stop'), '');
  await box.shows('a', 'overd');
  for (const viewer of viewers) await agrees(box, viewer);
});

test('keys arrive whole and in order, in copy mode too, and a paste is marked only for a program that asks', async () => {
  const { box, session } = await withSession('shell');
  const viewer = await view(box.client());
  viewer.input(bracketed('echo one\recho two'));
  await viewer.shows('echo two');
  expect(viewer.text()).not.toMatch(/^one/m);
  viewer.input('\rstty raw -echo; echo "go"ing; cat > typed\r');
  await viewer.shows('going');

  const keys = Array.from({ length: 300 }, (_, n) => `${n}${['漢', '\x1b[A', '"$~\\;', '#{pid}', '\0\0', '\n', '-x'][n % 7]}`);
  for (const key of keys) viewer.input(key);
  const long = 'é'.repeat(200_000);
  viewer.input(bracketed(long));
  const typed = () => readText(join(box.project, 'typed'));
  await expect.poll(() => typed() === keys.join('') + long).toBe(true);
  box.tmux('copy-mode', '-t', session.terminal.pane);
  viewer.input('q');
  await expect.poll(() => typed().slice(-2)).toBe('éq');
  expect(viewer.seen.errors).toEqual([]);
});

test("a tool's queries, title and clipboard writes do not reach the viewer", async () => {
  const { box } = await withSession('shell');
  const viewer = await view(box.client());
  const heard = [];
  viewer.screen.onTitleChange((title) => heard.push(title));
  viewer.screen.parser.registerOscHandler(52, (text) => heard.push(text) > 0);
  viewer.input(`${String.raw`printf '\e[c\e[6n\e]0;title\a\e]52;c;eA==\a\ekname\e\\\e[8;5;5t%s\n' drawn; read`}\r`);
  await expect.poll(viewer.text).toMatch(/^drawn/m);
  expect([heard, viewer.seen.answers, viewer.screen.cols]).toEqual([[], [], 100]);
});

test('a key that shows nothing still holds back a send, and no key lands between a paste of ours and its Enter', async () => {
  const { box } = await withSession('gemini');
  const client = box.client();
  const viewer = await view(client, 'a', { cols: 120, rows: 40 });
  viewer.input('\x05');
  expect(await client.call('chat.send', { key: 'a', text: 'refused', now: true })).toMatchObject({ reason: 'draft' });

  const watching = viewer.screen.onWriteParsed(() => {
    if (!viewer.text().includes('our prompt')) return;
    watching.dispose();
    viewer.input('my keys');
  });
  await box.ok('send', 'a', 'our prompt', '--wait');
  expect(await box.prompts()).toEqual(['our prompt']);
  await viewer.shows('my keys');
  await agrees(box, viewer);
});

test('every viewer is told the real size, which is at least 80x24, whoever changes it', async () => {
  const { box } = await withSession('shell');
  const sizeOf = ({ screen }) => `${screen.cols}x${screen.rows}`;
  const phone = await view(box.client(), 'a', { cols: 40, rows: 60 });
  await expect.poll(() => sizeOf(phone)).toBe('80x60');
  const desk = await view(box.client());
  desk.resize({ cols: 150, rows: 10 });
  await expect.poll(() => [phone, desk].map(sizeOf)).toEqual(['150x24', '150x24']);
  box.onTerminal(['attach', 'a'], ['90', '31']);
  await expect.poll(() => [phone, desk].map(sizeOf)).toEqual(['90x30', '90x30']);
});

test('a stalled viewer holds up neither a flood nor another viewer, is sent a bounded amount, and catches up', async () => {
  const { box } = await withSession('shell');
  const [slow, quick] = [await view(box.client()), await view(box.client())];
  const resume = slow.stall();
  quick.input('until [ -e stop ]; do seq 100000; done; touch ended; echo "over"d\r');
  await expect.poll(() => quick.seen.bytes).toBeGreaterThan(1_500_000);
  box.write(join(box.project, 'stop'), '');
  await quick.shows('overd');
  expect(existsSync(join(box.project, 'ended'))).toBe(true);
  expect(slow.seen.bytes).toBeLessThan(400_000);
  resume();
  await slow.shows('overd');
  for (const viewer of [slow, quick]) await agrees(box, viewer);
});

test('a terminal follows a relaunch and a new control client, and says why it ends', async () => {
  const { box } = await withSession('shell');
  const client = box.client();
  const viewer = await view(client);
  viewer.input('echo "be"fore; exit\r');
  await box.reaches('a', 'exited');
  await viewer.shows('before');
  viewer.input('lost');
  await expect.poll(() => viewer.seen.errors).toEqual(['session-ended']);
  await box.ok('restart', 'a');
  await expect.poll(viewer.text).not.toContain('before');
  viewer.input('stty size\r');
  await viewer.shows('30 100');
  process.kill(Number(box.tmux('list-clients', '-F', '#{client_pid}')), 'SIGKILL');
  await box.press('a', 'echo "af"ter', 'Enter');
  await viewer.shows('after');

  await box.ok('stop', 'a');
  await expect.poll(() => viewer.seen.closed).toBe('stopped');
  await expect(view(client)).rejects.toMatchObject({ code: 'session-ended' });
  await box.ok('restart', 'a');
  const second = await view(client);
  await box.ok('rm', 'a');
  await expect.poll(() => second.seen.closed).toMatch(/^(stopped|deleted)$/);
  await box.ok('new', 'a', '--tool', 'shell');
  const third = await view(client);
  await box.killDaemon();
  await expect.poll(() => third.seen.closed).toBe('link-lost');
});

test('a terminal belongs to its connection, and a call from inside a session may look but not type', async () => {
  const { box, session } = await withSession('shell');
  const [owner, other] = [box.client(), box.client()];
  const open = { key: 'a', terminalId: randomUUID(), cols: 80, rows: 24 };
  await owner.call('terminal.open', open);
  await expect(owner.call('terminal.open', open)).rejects.toMatchObject({ code: 'invalid-params' });
  const input = { terminalId: open.terminalId, data: 'x' };
  await expect(other.call('terminal.input', input)).rejects.toMatchObject({ code: 'terminal-not-found' });
  await owner.call('terminal.close', { terminalId: open.terminalId });
  await expect(owner.call('terminal.input', input)).rejects.toMatchObject({ code: 'terminal-not-found' });

  const response = await fetch(`${(await box.ok('daemon', 'status')).url}/rpc`, {
    method: 'POST',
    headers: { authorization: `Bearer ${readFileSync(join(box.paths().dir, 'token'), 'utf8').trim()}` },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'terminal.open', params: open }),
  });
  expect((await response.json()).error.data.code).toBe('unsupported');

  const inside = localClient({ env: { ...box.env, SIGNALBOX_SESSION: session.id } });
  box.afterwards(() => inside.close());
  const viewer = await view(inside);
  viewer.input('x');
  await expect.poll(() => viewer.seen.errors).toEqual(['forbidden']);
});
