// A real Chromium on a box's web app. A script error, or anything that the Content-Security-Policy had to block, fails the test.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import axe from 'axe-core';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect } from 'vitest';
import { openBrowser, SCREENS } from '../../sandbox/browser.js';

export const SIZES = ['desktop', 'phone'];

/** Call it at the top of a file. It returns the way to open a page, which is paired unless a `link` says otherwise. */
export function useBrowser(...flags) {
  let browser: Browser;
  beforeAll(async () => {
    browser = await openBrowser(...flags);
  });
  afterAll(() => browser.close());

  return async function visit(box, size = 'desktop', { link = undefined, ...options } = {}) {
    const context = await browser.newContext({ ...SCREENS[size], locale: 'en-GB', ...options });
    context.setDefaultTimeout(45_000);
    const faults = [];
    context.on('weberror', (error) => faults.push(error.error().stack));
    context.on('console', (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()));
    box.afterwards(async () => {
      await context.close();
      expect.soft([...new Set(faults)]).toEqual([]);
    });
    const page = await context.newPage();
    await page.goto(link ?? (await box.ok('open', '--print')).link);
    if (!link) await page.getByRole('heading', { name: 'Board' }).waitFor();
    return Object.assign(page, drive(page));
  };
}

function drive(page) {
  const button = (name, within = page) => within.getByRole('button', { name, exact: true });
  const [composer, modal] = [page.locator('.composer textarea'), page.getByRole('dialog')];
  return {
    ...{ button, composer, modal },
    go: (hash) => page.evaluate((to) => location.assign(to), hash),
    sees: (text, within = page.locator('main')) => within.getByText(text).filter({ visible: true }).first().waitFor(),
    async say(text) {
      await composer.fill(text);
      await button('Send').click();
      await expect.poll(() => composer.inputValue()).toBe('');
    },
    /** Picks an action of the session that is shown. */
    async act(name) {
      await button('Actions').click();
      await button(name, page.locator('.menu')).click();
    },
    /** Fills in the open form, and submits it. */
    async submit(fields = {}) {
      for (const [label, value] of Object.entries(fields)) await modal.getByLabel(label, { exact: true }).fill(value);
      await modal.locator('[type=submit]').click();
      await expect.poll(() => modal.allInnerTexts()).toEqual([]);
    },
    /** No serious finding of axe's, and nothing wider than the screen. */
    async audit() {
      if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ['violations'], preload: false }));
      const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
      expect(
        serious.flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`)),
      ).toEqual([]);
      const overflowing = (boxes) =>
        boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.className || box.tagName);
      expect(await page.locator('html, main, .scroll, dialog').evaluateAll(overflowing)).toEqual([]);
    },
  };
}

/** A phone's network, in front of a box's port. It can be cut, or lose the daemon's answers. */
export async function openNetwork(box) {
  const link = new URL((await box.ok('open', '--print')).link);
  const [port, sockets] = [Number(link.port), new Set()];
  const network = {
    state: 'up',
    cut() {
      network.state = 'down';
      for (const socket of sockets) socket.destroy();
    },
  };
  const server = createServer((near) => {
    if (network.state === 'down') return void near.destroy();
    const far = connect(port, '127.0.0.1');
    for (const socket of [near, far]) {
      sockets.add(socket);
      socket.on('error', () => undefined).on('close', () => [near, far].map((end) => end.destroy()));
    }
    near.pipe(far);
    far.on('data', (bytes) => network.state === 'deaf' || near.write(bytes));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  box.afterwards(() => [network.cut(), server.close()]);
  link.port = server.address().port;
  return Object.assign(network, { link: link.href });
}
