// The main jobs, at both sizes, on the real Claude Code.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { openBox, PNG, withSession } from '../support/box.js';
import { addHost } from '../support/hosts.js';
import { openNetwork, SIZES, useBrowser } from '../support/web.js';

const visit = useBrowser();

describe.for(SIZES)('on a %s', (size) => {
  test('a session is started, sent to, approved from the board in one tap, and typed into', async () => {
    const box = await openBox();
    const page = await visit(box, size);
    await page.sees('No sessions yet');
    await page.button('New session').click();
    await page.audit();
    await page.submit({ Name: 'fix', Folder: box.project });

    await page.say('make it **bold**');
    await page.sees('bold', page.locator('.reply strong'));
    await page.sees('recorded by the tool', page.locator('.block .prompt'));
    expect(await page.locator('.bubble').allTextContents()).toEqual(['make it **bold**']);

    await page.say('RUN touch approved');
    await page.sees('touch approved', page.locator('.dialog'));
    await expect.poll(() => page.title()).toBe('(1) fix · Signalbox');
    await page.say('never mind');
    await page.sees('a dialog waits for an answer');
    await page.audit();
    await page.button('Cancel').click();
    await page.sees('it was cancelled');

    await page.go('#/');
    await page.sees('Needs you');
    await page.audit();
    await page.button('Yes').click();
    await box.reaches('fix', 'idle');
    expect(existsSync(join(box.project, 'approved'))).toBe(true);
    await expect.poll(() => page.title()).toBe('Signalbox');

    await page.locator('main').getByRole('link', { name: /fix/ }).click();
    await page.getByRole('link', { name: 'Terminal' }).click();
    await page.sees('RUN touch approved', page.locator('.xterm-rows'));
    await page.locator('.xterm').click();
    await page.keyboard.type('typed by hand');
    await page.sees('typed by hand', page.locator('.xterm-rows'));
    await page.keyboard.press('Enter');
    await expect.poll(box.prompts).toEqual(['make it **bold**', 'RUN touch approved', 'typed by hand']);
    await page.audit();
  });

  test('a message survives going offline, a reload and a lost answer, and arrives once', async () => {
    const { box } = await withSession();
    const network = await openNetwork(box);
    const page = await visit(box, size, { link: network.link });
    await page.locator('main').getByRole('link', { name: /Idle/ }).click();
    await page.sees('No messages yet');
    await page.evaluate(() => navigator.serviceWorker.ready.then(() => undefined));

    network.cut();
    await page.sees('Reconnecting');
    await page.say('first, offline');
    await page.say('thought better of');
    await page.say('second, offline');
    await page.button('Discard').nth(1).click();
    await page.composer.fill('a draft');
    await box.ok('label', 'a', 'Changed meanwhile');
    await box.ok('rename', 'a', 'b');
    await page.reload();
    await page.sees('Saved here until the connection returns');
    expect(await page.locator('.bubble').allTextContents()).toEqual(['first, offline', 'second, offline']);
    expect(await page.composer.inputValue()).toBe('a draft');
    expect(await box.prompts()).toEqual([]);

    network.state = 'up';
    await page.sees('ECHO second, offline');
    await page.sees('Changed meanwhile');

    network.state = 'deaf';
    await page.say('answer lost');
    await expect.poll(box.prompts).toContain('answer lost');
    network.cut();
    await page.reload();
    await page.sees('Saved here until the connection returns');
    network.state = 'up';
    await page.sees('ECHO answer lost');
    await expect
      .poll(() => page.locator('.bubble').allTextContents())
      .toEqual(['first, offline', 'second, offline', 'answer lost']);
    expect(await box.prompts()).toEqual(['first, offline', 'second, offline', 'answer lost']);
    expect(await box.ok('receipts', 'b')).toHaveLength(3);
  });

  test("label, fork and delete act on the reviewer's `global` alone, though the picker moves to main", async () => {
    const box = await openBox();
    box.configure('[agents.reviewer]\n');
    const run = (agent) => box.ok('run', '--key', `agent:${agent}:global`, `from ${agent}`);
    await Promise.all([run('main'), run('reviewer')]);
    const before = await box.status('agent:main:global');
    const page = await visit(box, size);
    const picker = page.getByLabel('Agent').filter({ visible: true });
    await picker.selectOption('reviewer');
    await expect.poll(() => page.locator('main .row').count()).toBe(1);
    await page.go('#/session/global');
    await page.sees('ECHO from reviewer');
    // A phone shows the picker on the board only.
    await page.locator('.picker select').selectOption('main', { force: true });

    await page.act('Set label');
    await page.submit({ Label: 'Second opinion' });
    await page.sees('Second opinion');
    await page.act('Fork');
    await page.submit({ Name: 'child' });
    await expect.poll(() => page.url()).toContain('#/session/agent:reviewer:child@local');
    await page.say('to the child');
    await page.sees('ECHO to the child');
    expect(await page.locator('.bubble').allTextContents()).toEqual(['from reviewer', 'to the child']);

    const parent = await box.status('agent:reviewer:global');
    expect(parent.label).toBe('Second opinion');
    await page.goBack();
    await page.getByRole('heading', { name: 'Second opinion' }).waitFor();
    await page.act('Delete');
    await page.getByLabel('Delete its conversations too').check();
    await page.submit();
    expect((await box.ok('ls')).map(({ address }) => address).sort()).toEqual([
      'agent:main:global@local',
      'agent:reviewer:child@local',
    ]);
    expect(box.find(join(box.home, '.claude/projects'), parent.conversationId)).toEqual([]);
    expect(await box.status('agent:main:global')).toMatchObject({
      label: null,
      pid: before.pid,
      conversationId: before.conversationId,
    });
    expect((await box.ok('log', 'agent:main:global')).map(({ text }) => text)).toEqual(['from main', 'ECHO from main']);

    // A tap that lands just as the first of two dialogs is answered elsewhere does not answer the second.
    await page.locator('.picker select').selectOption('', { force: true });
    for (const key of ['agent:main:global', 'agent:reviewer:child']) {
      await box.ok('send', key, 'RUN touch asked');
      await box.reaches(key, 'waiting');
    }
    const second = page.getByRole('article', { name: 'agent:reviewer:child@local' });
    await page.button('Yes', second).click({ trial: true });
    await second.evaluate((card) => {
      window.enabledOnArrival = new Promise((resolve) =>
        new MutationObserver(() => resolve(card.querySelectorAll('button:enabled').length)).observe(card.parentNode, {
          childList: true,
        }),
      );
    });
    const { dialog } = await box.status('agent:main:global');
    await box.client().call('dialogs.respond', { key: 'agent:main:global', dialogId: dialog.id, decision: 'deny' });
    expect(await page.evaluate(() => window.enabledOnArrival)).toBe(0);
    await page.button('Yes', second).click();
    await expect.poll(() => existsSync(join(box.project, 'asked'))).toBe(true);
  });
});

test('the composer takes images and IME text; questions, interrupt, restart, reset and rename work', async () => {
  const { box, session } = await withSession();
  const page = await visit(box);
  await page.go('#/session/a');
  await page.composer.click();
  const cdp = await page.context().newCDPSession(page);
  await cdp.send('Input.imeSetComposition', { text: 'にほん', selectionStart: 3, selectionEnd: 3 });
  await cdp.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 13 });
  await cdp.send('Input.insertText', { text: '日本' });
  await cdp.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 229 });
  await page.keyboard.press('Shift+Enter');
  await page.keyboard.type('two');

  const files = page.locator('[type=file]');
  await files.setInputFiles({ name: 'notes.txt', mimeType: 'text/plain', buffer: Buffer.from('x') });
  await page.sees('A message takes up to 20 PNG');
  await files.setInputFiles({ name: 'dot.png', mimeType: 'image/png', buffer: PNG });
  await expect.poll(() => page.getByAltText('dot.png').evaluate((image) => image.naturalWidth)).toBe(1);
  await page.reload();
  await page.getByAltText('dot.png').waitFor();
  const tab = await page.context().newPage();
  await tab.goto(page.url());
  const inTab = async () => [await tab.locator('.composer textarea').inputValue(), await tab.getByAltText('dot.png').count()];
  await expect.poll(inTab).toEqual(['日本\ntwo', 1]);
  await page.composer.press('Enter');
  await expect.poll(inTab).toEqual(['', 0]);
  await tab.locator('.composer textarea').fill('from the other tab');
  await expect.poll(() => page.composer.inputValue()).toBe('from the other tab');
  await tab.close();
  await page.sees('ECHO');
  expect(await box.arrivals()).toMatchObject([{ prompt: expect.stringContaining('日本\ntwo'), images: 1 }]);

  await page.say('ASK MANY');
  await page.getByLabel('Cheese').check();
  await page.getByLabel('Basil').check();
  await page.getByLabel('Another answer…').first().fill('Teal');
  await page.audit();
  await page.button('Answer').click();
  await expect.poll(async () => (await box.results()).join()).toMatch(/Teal.*Cheese, Basil/);

  await page.say('SLOW 100');
  await page.sees('ECHO', page.locator('.reply'));
  await expect.poll(box.prompts).toContain('SLOW 100');
  await page.button('Interrupt', page.locator('.composer')).click();
  await page.sees('The turn was interrupted');

  await page.act('Rename');
  await page.submit({ Name: 'naïve/名 ?#%' });
  await expect.poll(() => page.title()).toBe('naïve/名 ?#% · Signalbox');
  await page.reload();
  await page.act('Restart');
  await page.submit();
  expect(await box.status('naïve/名 ?#%')).toMatchObject({ id: session.id, resumed: true });
  await page.act('Reset');
  await page.submit();
  await page.sees('No messages yet');
});

test('a message waits for its host to return, and never goes to another session that has taken the name', async () => {
  const box = await openBox([]);
  const build = await addHost(box, 'build', { label: 'Build box' });
  for (const name of ['kept', 'replaced']) await build.ok('new', name, '--tool', 'shell');
  const network = await openNetwork(box);
  const page = await visit(box, 'phone', { link: network.link });
  await page.sees('replaced');
  await build.ok('daemon', 'stop');
  for (const name of ['kept', 'replaced']) {
    await page.go(`#/session/${name}@build`);
    await page.getByRole('heading', { name }).waitFor();
    await page.sees('Build box cannot be reached');
    await page.say(`touch for-${name}`);
    await page.sees('Saved here until the connection returns');
  }
  network.cut();
  await build.ok('rm', 'replaced');
  await build.ok('new', 'replaced', '--tool', 'shell');
  network.state = 'up';
  await page.sees('There is no such session');
  await page.go('#/');
  await page.sees('A message to agent:main:replaced@build, which no longer exists');
  await page.sees('Not sent');
  await page.sees('touch for-replaced');
  await expect.poll(() => readdirSync(build.project)).toEqual(['for-kept']);
  expect(await build.ok('receipts', 'replaced')).toEqual([]);
  await page.button('Discard').click();

  // Nor does an action, from a page that has not heard of the change.
  await page.go('#/session/replaced@build');
  await page.act('Stop');
  network.state = 'deaf';
  await build.ok('rm', 'replaced');
  const { id } = await build.ok('new', 'replaced', '--tool', 'shell');
  network.state = 'up';
  await page.button('Stop', page.modal).click();
  await page.sees('is now another session', page.modal);
  expect(await build.status('replaced')).toMatchObject({ id, state: 'idle' });

  // One whose answer was lost cannot be looked up once its host is removed.
  await page.go('#/session/kept@build');
  await page.getByRole('heading', { name: 'kept' }).waitFor();
  network.state = 'deaf';
  await page.say('touch unheard');
  await expect.poll(() => readdirSync(build.project)).toContain('unheard');
  network.cut();
  await box.ok('host', 'rm', 'build');
  network.state = 'up';
  await page.go('#/');
  await page.sees('Unconfirmed', page.locator('.notice', { hasText: 'touch unheard' }));
});

test('a message that may have arrived says so, and goes again only as a new one', async () => {
  const { box, session } = await withSession();
  const page = await visit(box);
  await page.go('#/session/a');
  await page.sees('No messages yet');
  process.kill(session.pid, 'SIGSTOP');
  await page.say('in doubt');
  await expect.poll(async () => (await box.ok('receipts', 'a'))[0]?.state).toMatch(/delivering|indeterminate/);
  // `delivering` is stored before the paste, which takes the buffer. A tool that ends between the two has provably had nothing.
  await expect.poll(() => box.tmux('list-buffers', '-F', '#{buffer_name}')).not.toMatch(/^send-[\da-f-]{36}(-withheld)?$/m);
  process.kill(session.pid, 'SIGKILL');
  await page.sees('It may have arrived, so it is never sent again by itself');
  await page.reload();
  await page.sees('in doubt', page.locator('.pending'));
  await page.audit();
  await page.button('Edit').click();
  await expect.poll(() => page.composer.inputValue()).toBe('in doubt');
  expect(await box.ok('receipts', 'a')).toMatchObject([{ state: 'indeterminate' }]);
});
