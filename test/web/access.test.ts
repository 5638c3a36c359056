// Who gets in, and by which way.
import { execFileSync, spawn } from 'node:child_process';
import { createHash, createPublicKey } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, get } from 'node:http';
import { join } from 'node:path';
import { generate } from 'selfsigned';
import { expect, test } from 'vitest';
import { systemProgram } from '../../sandbox/system.js';
import { readText } from '../../src/tools/files.js';
import { openBox, withSession } from '../support/box.js';
import { SIZES, useBrowser } from '../support/web.js';

const pems = await generate([{ name: 'commonName', value: 'box.test' }], { keyType: 'ec' });
const trusted = createHash('sha256')
  .update(createPublicKey(pems.public).export({ type: 'spki', format: 'der' }))
  .digest('base64');
const visit = useBrowser(`--ignore-certificate-errors-spki-list=${trusted}`, '--host-resolver-rules=MAP box.test 127.0.0.1');

async function listening(box, handle?) {
  const server = createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  box.afterwards(() => server.close().closeAllConnections());
  return server;
}

test.for(SIZES)('a %s pairs by a link that works once, and is told how until it has, or once it is revoked', async (size) => {
  const box = await openBox([]);
  const { link } = await box.ok('open', '--print');
  const page = await visit(box, size, { link: link.split('#')[0] });
  await page.sees('signalbox open');
  await page.audit();
  await page.goto(link);
  await page.sees('No sessions yet');
  expect(page.url()).not.toContain('pair');
  expect(await page.context().cookies()).toEqual([]);
  const again = (await box.ok('open', '--print')).link;
  await Promise.all([page.waitForResponse('**/pair'), page.goto(again)]);
  await page.reload();
  await page.sees('No sessions yet');
  const devices = await box.ok('device', 'ls');
  expect(devices).toMatchObject([{ kind: 'browser', connected: true }]);

  await (await visit(box, size, { link: again })).getByRole('alert').waitFor();
  const other = await visit(box, size, { link });
  await other.getByRole('alert').waitFor();
  await other.getByLabel('Or paste a pairing link').fill((await box.ok('open', '--print')).link);
  await other.button('Pair').click();
  await other.getByRole('link', { name: 'Hosts' }).click();
  await other.button('Revoke', other.getByRole('listitem').filter({ hasText: devices[0].id })).click();
  await other.submit();
  await page.sees('Pair this browser');
});

test('`open` and `serve --open` hand the browser a link that pairs', async () => {
  const box = await openBox([]);
  const shown = join(box.root, 'shown');
  const env = { BROWSER: box.write(join(box.bin, 'browser'), `#!/bin/sh\necho "$1" >> ${shown}\n`, 0o755) };
  const serving = box.start(['serve', '--open'], { env });
  await expect.poll(() => readText(shown)).toContain('#pair=');
  await (await visit(box, 'desktop', { link: readText(shown).trim() })).sees('No sessions yet');
  const { link } = await box.ok('open', { env });
  await expect.poll(() => readText(shown)).toContain(link);
  expect((await box.ok('serve', '--open')).link).toContain('#pair=');
  expect((await box.run(['open'])).stderr).toContain('No browser could be started');
  await box.ok('daemon', 'stop');
  await serving.done;
});

test('files are compressed, cached by their names and guarded, and nothing else is served', async () => {
  const box = await openBox([]);
  const { url } = await box.ok('daemon', 'start');
  const ask = async (path, headers = {}) => (await once(get(url, { path, headers }), 'response'))[0].resume();
  const index = await fetch(url);
  expect(index.headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(index.headers.get('content-security-policy')).not.toMatch(/unsafe|\*|https?:/);
  const assets = (await index.text()).match(/assets\/[\w-]+\.js/g);
  const packed = await Promise.all(assets.map((asset) => ask(`/${asset}`, { 'accept-encoding': 'gzip' })));
  expect(packed[0].headers).toMatchObject({ 'content-encoding': 'gzip', 'cache-control': expect.stringContaining('immutable') });
  expect(packed.reduce((sum, { headers }) => sum + Number(headers['content-length']), 0)).toBeLessThan(60_000);
  expect((await ask(`/${assets[0]}`, { 'accept-encoding': 'gzip;q=0' })).headers['content-encoding']).toBeUndefined();
  expect((await ask('/', { 'if-none-match': index.headers.get('etag') })).statusCode).toBe(304);
  for (const path of ['/../daemon.js', '/assets/../../daemon.js', '/%2e%2e/daemon.js', '/daemon.js', '/assets/'])
    expect((await ask(path)).statusCode, path).toBeGreaterThanOrEqual(400);
  expect((await ask('/', { host: 'elsewhere.test' })).statusCode).toBe(403);
});

test("another origin's page can do nothing, even with the token", async () => {
  const box = await openBox([]);
  const { url } = await box.ok('daemon', 'start');
  const token = readFileSync(join(box.paths().dir, 'token'), 'utf8').trim();
  const site = await listening(box, (_, response) => response.setHeader('content-type', 'text/html').end('<title>Other</title>'));
  const page = await visit(box, 'desktop', { link: `http://127.0.0.1:${site.address().port}/` });
  const outcomes = await page.evaluate(
    ([url, token]) => {
      const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'daemon.stop' });
      const socket = new WebSocket(`${url.replace('http', 'ws')}/ws`, ['signalbox', `signalbox.token.${token}`]);
      const image = Object.assign(new Image(), { src: `${url}/icon.svg` });
      return Promise.allSettled([
        fetch(`${url}/rpc`, { method: 'POST', headers: { authorization: `Bearer ${token}` }, body }),
        new Promise((onopen, onerror) => Object.assign(socket, { onopen, onerror })),
        image.decode(),
      ]).then((all) => all.map(({ status }) => status));
    },
    [url, token],
  );
  expect(outcomes).toEqual(['rejected', 'rejected', 'rejected']);
  await box.ok('daemon', 'status');
});

test('behind nginx, with TLS and a sub-path, as docs/web.md sets it up, a phone pairs, installs and works', async () => {
  const { box } = await withSession('shell');
  const { url } = await box.ok('daemon', 'status');
  const probe = await listening(box);
  const { port } = probe.address();
  await new Promise((closed) => probe.close(closed));
  const publicUrl = `https://box.test:${port}/signalbox/`;
  box.configure(`publicUrl = "${publicUrl}"\n`);

  const file = (name, text = '') => box.write(join(box.root, 'nginx', name), text);
  const location = /```nginx\n(.*?)```/s.exec(readFileSync('docs/web.md', 'utf8'))[1].replace('http://127.0.0.1:7420', url);
  const folders = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${box.root}/nginx;`);
  const config = `daemon off; master_process off; pid ${file('pid')}; events {}
    http { access_log off; ${folders.join(' ')} server { listen 127.0.0.1:${port} ssl;
      ssl_certificate ${file('cert', pems.cert)}; ssl_certificate_key ${file('key', pems.private)}; ${location} } }`;
  const args = ['-e', 'stderr', '-c', file('nginx.conf', config)];
  execFileSync(systemProgram('nginx'), ['-tq', ...args]);
  const nginx = spawn(systemProgram('nginx'), args, { stdio: 'ignore' });
  box.afterwards(() => nginx.kill() && once(nginx, 'exit'));
  await expect.poll(() => readText(join(box.root, 'nginx/pid'))).toContain(String(nginx.pid));

  const desktop = await visit(box);
  await desktop.go('#/hosts');
  await desktop.button('Pair a device').click();
  await desktop.getByRole('img', { name: 'QR code' }).waitFor();
  await desktop.audit();
  const link = await desktop.getByLabel('Pairing link', { exact: true }).inputValue();
  expect(link.split('#')[0]).toBe(publicUrl);

  const page = await visit(box, 'phone', { link: link.replace('/#', '#') });
  await page.locator('main').getByRole('link', { name: /Idle/ }).click();
  await page.say('echo through-$((6 * 7))');
  await page.sees('through-42');
  await page.getByRole('link', { name: 'Terminal' }).click();
  await page.sees('through-42', page.locator('.xterm-rows'));
  expect(await page.evaluate(() => navigator.serviceWorker.ready.then(({ scope }) => scope))).toBe(publicUrl);
  const cdp = await page.context().newCDPSession(page);
  const { installabilityErrors } = await cdp.send('Page.getInstallabilityErrors');
  expect(installabilityErrors.filter(({ errorId }) => errorId !== 'in-incognito')).toEqual([]);
  expect((await cdp.send('Page.getAppManifest')).manifest).toMatchObject({ scope: publicUrl, startUrl: publicUrl });

  // nginx answers 502 meanwhile.
  await box.ok('daemon', 'stop');
  await page.reload();
  await page.sees('Reconnecting');
  await box.ok('daemon', 'start');
  await page.locator('[data-live=true]').waitFor();
});
