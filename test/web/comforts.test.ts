// The terminal's keys, the keyboards, languages, notifications and automation.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { systemProgram } from '../../sandbox/system.js';
import { writeConversation } from '../../sandbox/transcript.js';
import { openBox, withSession } from '../support/box.js';
import { browserAt, openReceiver } from '../support/receiver.js';
import { useBrowser } from '../support/web.js';

const visit = useBrowser();

test("a phone's terminal opens on the right screen in full colour, has the missing keys, and follows the size", async () => {
  const { box, session } = await withSession('shell');
  await box.ok('send', 'a', String.raw`printf '\e[38;2;250;200;100m%s\e[m\n' ear''lier`, '--wait');
  const page = await visit(box, 'phone');
  await page.go('#/session/a/terminal');
  const rows = page.locator('.xterm-rows');
  expect(await rows.getByText('earlier').evaluate((span) => getComputedStyle(span).color)).toBe('rgb(250, 200, 100)');
  const width = () => Number(box.tmux('display', '-p', '-t', session.terminal.pane, '#{pane_width}'));
  const { x, width: drawn } = await rows.boundingBox();
  expect([width() >= 80, x + drawn <= 390]).toEqual([true, true]);

  await page.locator('.xterm').tap();
  await page.keyboard.type('echo read""y; cat -vT\n');
  await page.sees('ready', rows);
  for (const key of ['Esc', 'Tab', '↑', 'Ctrl', '←']) await page.button(key).tap();
  await page.keyboard.press('Enter');
  await page.sees('^[^I^[[A^[[1;5D', rows);
  await page.button('Ctrl').tap();
  await page.keyboard.type('c');
  await box.reaches('a', 'idle');

  await page.keyboard.type('seq 300000; echo flood-$((1 + 1))\n');
  await page.sees('flood-2', rows);
  await page.setViewportSize({ width: 790, height: 390 });
  await expect.poll(width).toBeGreaterThan(90);
});

test('the on-screen keyboard never hides the composer, whether it shrinks the page or covers it', async () => {
  const { box } = await withSession('shell');
  const page = await visit(box, 'phone');
  await page.go('#/session/a');
  await page.composer.fill('line\n'.repeat(40));
  await page.keyboard.press('Enter');
  const bottom = () => page.button('Send').evaluate((button) => button.getBoundingClientRect().bottom);
  await page.setViewportSize({ width: 390, height: 380 });
  await expect.poll(bottom).toBeLessThanOrEqual(380);
  await page.setViewportSize({ width: 390, height: 844 });
  await expect.poll(bottom).toBeGreaterThan(800);
  // As Safari reports its keyboard.
  await page.evaluate(() => Object.defineProperty(visualViewport, 'height', { value: 400 }).dispatchEvent(new Event('resize')));
  await expect.poll(bottom).toBeLessThanOrEqual(400);
  expect(await page.composer.inputValue()).toBe(`${'line\n'.repeat(40)}\n`);
});

test('the keys reach every screen; each is sound in the dark and in another language; an idle page sends nothing', async () => {
  const { box } = await withSession('shell');
  writeConversation(box.home, box.project, [['count me', [], 'counted']]);
  const page = await visit(box, 'desktop', { colorScheme: 'dark' });
  await page.sees('Idle');
  await page.keyboard.press('j');
  await page.keyboard.press('Enter');
  await page.getByRole('link', { name: 'Terminal' }).press('Enter');
  await page.locator('[data-live=true] textarea:focus').waitFor({ state: 'attached' });
  for (const [screen, text] of [
    ['Usage', '$0.02'],
    ['Automation', 'Audit log'],
    ['Hosts', 'This browser'],
    ['Settings', 'model-translated'],
  ]) {
    await page.keyboard.press(screen === 'Usage' ? 'Control+Shift+K' : 'Control+k');
    await page.getByRole('combobox', { name: /^Type a session/ }).fill(screen);
    if (screen === 'Usage') await page.audit();
    await page.keyboard.press('Enter');
    await page.sees(text);
    await page.audit();
  }

  await page.getByLabel('Language').selectOption('ja');
  await page.sees('設定');
  let frames = 0;
  page.on('websocket', (socket) => socket.on('framesent', () => frames++));
  await page.clock.install();
  await page.go('#/');
  await page.reload();
  await page.sees('待機中');
  expect(await page.locator('html').getAttribute('lang')).toBe('ja');
  // Once this has come round, all that loading the page sent has been counted.
  const roundTrip = (label) => box.ok('label', 'a', label).then(() => page.sees(label));
  await roundTrip('before');
  const loaded = frames;
  await page.clock.runFor('01:00:00');
  await roundTrip('after');
  expect([loaded > 0, frames - loaded]).toEqual([true, 0]);

  const french = await visit(box, 'phone', { locale: 'fr-CA', link: (await box.ok('open', '--print')).link });
  await french.sees('Nouvelle session');
  await french.audit();
});

test('the switch subscribes; what the push service gets becomes a notification that opens its session', async () => {
  const { box } = await withSession('shell');
  const service = await openReceiver(box, () => 201);
  const { subscription, decrypt } = browserAt(`${service.url}/push`);
  const page = await visit(box, 'phone', { permissions: ['notifications'] });
  // Chromium can subscribe only to Google's service.
  await page.evaluate((json) => {
    let current = null;
    const made = { ...json, toJSON: () => json, unsubscribe: async () => (current = null) };
    Object.assign(PushManager.prototype, { subscribe: async () => (current = made), getSubscription: async () => current });
  }, subscription);
  await page.go('#/settings');
  const toggle = page.getByRole('switch');
  await toggle.click();
  await page.getByRole('switch', { checked: true, disabled: false }).waitFor();
  await box.ok('send', 'a', 'echo all done', '--wait');
  await expect.poll(() => service.at('/push')).toHaveLength(1);

  const cdp = await page.context().newCDPSession(page);
  const registered = new Promise((resolve) =>
    cdp.on('ServiceWorker.workerRegistrationUpdated', ({ registrations: [first] }) => first && resolve(first)),
  );
  await cdp.send('ServiceWorker.enable');
  const [worker] = page.context().serviceWorkers();
  // Asking for the notifications while one is being shown makes Chromium forget it, so the test first waits for that to end.
  await worker.evaluate(() => {
    const show = registration.showNotification.bind(registration);
    self.showing = new Promise((resolve) => {
      registration.showNotification = (...args) => Promise.resolve(show(...args)).then(resolve, resolve);
    });
  });
  const data = JSON.stringify(decrypt(service.at('/push')[0]));
  await cdp.send('ServiceWorker.deliverPushMessage', {
    origin: new URL(page.url()).origin,
    registrationId: (await registered).registrationId,
    data,
  });
  expect(await worker.evaluate(() => self.showing.then((error) => error?.message))).toBeUndefined();
  const shown = () =>
    worker.evaluate(async () => (await registration.getNotifications()).map(({ title, body }) => [title, body]));
  await expect.poll(shown).toEqual([['a finished', 'all done']]);

  await toggle.click();
  await page.getByRole('switch', { checked: false, disabled: false }).waitFor();
  expect(await box.client().call('notifications.test')).toEqual([]);
  await worker.evaluate(async () => {
    const [notification] = await registration.getNotifications();
    dispatchEvent(new NotificationEvent('notificationclick', { notification }));
  });
  await expect.poll(() => page.url()).toContain('#/session/agent:main:a@local');
});

test('a worktree, auto-approval, its audit, changes, verification, a relay and a schedule all show', async () => {
  const box = await openBox();
  const git = (...args) =>
    execFileSync(systemProgram('git'), ['-c', 'user.name=T', '-c', 'user.email=t@example.com', ...args], {
      cwd: box.project,
      env: box.env,
    });
  git('init', '-qb', 'main');
  git('commit', '-qm', 'Begin', '--allow-empty');
  await box.ok('new', 'reader');
  const page = await visit(box, 'phone');
  await page.button('New session').click();
  await page.getByLabel('Trust this folder').check();
  await page.submit({ Name: 'a', Folder: box.project, 'Worktree branch': 'topic' });
  const { cwd } = await box.status('a');
  box.write(join(cwd, 'notes.txt'), '<b>new</b>\n');

  await page.act('Auto-approval');
  await page.submit({ Allow: 'touch *' });
  await page.sees('Auto-approval is on until');
  await page.composer.fill('RUN touch made');
  await page.button('Schedule, verify or relay').click();
  await page.getByLabel('When').selectOption('Now');
  await page.getByLabel('Pass the reply to').selectOption('agent:main:reader@local');
  await page.submit({ 'Verify with': 'test -f made' });
  await page.sees('Verified', page.locator('.verdict .good'));
  expect(existsSync(join(cwd, 'made'))).toBe(true);
  await page.audit();
  await page.button('Turn off').click();
  await expect.poll(async () => (await box.status('a')).auto).toBeNull();

  await page.composer.fill('later on');
  await page.button('Schedule, verify or relay').click();
  await page.getByLabel('Delay', { exact: true }).fill('soonish');
  await page.button('Schedule', page.modal).click();
  await page.modal.getByRole('alert').waitFor();
  expect(await page.composer.inputValue()).toBe('later on');
  await page.getByLabel('When').selectOption('At a time');
  const year = new Date().getFullYear() + 2;
  await page.submit({ Time: `${year}-01-02T03:04` });
  await page.sees('later on', page.locator('.items'));

  await page.getByRole('link', { name: 'Changes' }).click();
  await page.sees('+<b>new</b>');
  await page.audit();
  await page.go('#/automation');
  await page.sees('touch made', page.getByRole('region', { name: 'Audit log' }));
  await page.sees('Delivered', page.getByRole('region', { name: 'Relays' }));
  await page.sees(`2 Jan ${year}, 03:04`, page.getByRole('region', { name: 'Schedules' }));
  await page.audit();
  await page.button('Remove').click();
  await page.submit();
  expect((await box.status('a')).nextFiring).toBeNull();
});
