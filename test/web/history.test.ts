// Stored conversations, on this host and another.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeConversation } from '../../sandbox/transcript.js';
import { openBox } from '../support/box.js';
import { startOlder } from '../support/builds.js';
import { addHost } from '../support/hosts.js';
import { store } from '../support/stored.js';
import { SIZES, useBrowser } from '../support/web.js';

const visit = useBrowser();

test.for(SIZES)('a %s searches both hosts, exports, and deletes on the second alone, which it names', async (size) => {
  const box = await openBox([]);
  const build = await addHost(box, 'build', { label: 'Build box' });
  const id = store(build, 'the walrus report');
  store(box, 'the walrus report', { id });
  for (let count = 0; count < 150; count++) store(box, `chore ${count}`, { day: '2026-04-01' });
  const page = await visit(box, size);
  await page.getByRole('link', { name: 'History' }).click();
  await page.sees('chore');
  const [list, found] = [page.locator('.list .scroll'), page.locator('.found')];
  const toTheEnd = () => list.evaluate((element) => element.scrollTo(0, element.scrollHeight));
  await expect.poll(() => toTheEnd().then(() => found.filter({ hasText: 'walrus' }).count())).toBe(2);
  await expect.poll(() => found.count()).toBeLessThan(100);

  // The last page stays in view through a delete, and the listing that follows it shows what has been stored since.
  store(box, 'the oldest', { day: '2020-01-01' });
  await expect
    .poll(async () => JSON.stringify(await box.client().call('history.search', { query: 'oldest' })))
    .toContain('the oldest');
  await page.button('Delete', found.filter({ hasText: 'chore' }).last()).click();
  await page.submit();
  await page.sees('the oldest');

  await page.getByRole('searchbox').pressSequentially('walrus');
  await expect.poll(() => page.locator('.found mark').allTextContents()).toEqual(['walrus', 'walrus']);
  await page.audit();
  await found.filter({ hasText: 'Build box' }).getByRole('link').click();
  await page.button('Export').click();
  const [download] = await Promise.all([page.waitForEvent('download'), page.submit()]);
  expect(readFileSync(await download.path(), 'utf8')).toMatch(/^# the walrus report\n.*## User/s);

  const { pid } = await build.ok('daemon', 'status');
  process.kill(pid, 'SIGSTOP');
  try {
    await page.button('Delete', page.locator('.detail')).click();
    await page.sees('Checking Build box…', page.modal);
    expect(await page.button('Delete', page.modal).isDisabled()).toBe(true);
  } finally {
    process.kill(pid, 'SIGCONT');
  }
  await page.sees('“the walrus report” will be deleted from Build box.', page.modal);
  await page.audit();
  await page.submit();
  await expect.poll(() => found.allTextContents()).toEqual([expect.stringContaining('This host')]);
  expect([build, box].map(({ find, home }) => find(join(home, '.claude'), id).length)).toEqual([0, 1]);
});

test('a delete that is refused says why: an older host until it is updated', async () => {
  const [build, box] = [await openBox([]), await openBox([])];
  startOlder(build, join(build.root, 'older'));
  store(build, 'old work');
  await box.ok('host', 'add', 'build', (await build.ok('pair')).link, '--label', 'Build box');
  const page = await visit(box);
  await page.go('#/history');
  await page.button('Delete').click();
  await page.sees('Update Build box to delete its conversations from here.', page.modal);
  expect(await page.button('Delete', page.modal).isDisabled()).toBe(true);
  await build.ok('daemon', 'stop');
  await build.ok('daemon', 'start');
  await page.button('Try again').click();
  await page.submit();
  await page.sees('No conversations yet');
});

test("a transcript's text stays text, and a long conversation is resumed and read to its start", async () => {
  const box = await openBox();
  const { url } = box;
  const markup = `<img src="${url}/a" onerror="document.title='run'"><script>document.title='run'</script>`;
  const reply = [
    ...[markup, `![picture](${url}/b) [bad](javascript:alert(1)) [good](https://example.com/) a &amp; b`],
    ...['| a | b |\n| - | -: |\n| `<b>` | 2 |', '- [x] done', '```js\nconst tag = "<i>";\n```', '>'.repeat(20_000)],
  ];
  const turns = Array.from({ length: 400 }, (_, turn) => [`prompt ${turn}`, [['true', 'fine']], `reply ${turn}`]);
  writeConversation(box.home, box.project, [
    ...turns,
    ['deep', [], reply.pop()],
    [markup, [[markup, markup]], reply.join('\n\n')],
  ]);
  const page = await visit(box);
  const requests = [];
  page.on('request', (request) => requests.push(new URL(request.url()).origin));
  await page.go('#/history');
  await page.locator('.found a').click();
  await page.sees('reply 0');
  await page.button('Resume').click();
  await page.submit({ Name: 'again' });

  const last = page.locator('.reply').last();
  await page.sees('const', last.locator('.hljs-keyword'));
  await page.locator('.steps summary').last().click();
  await page.sees(markup, page.locator('.steps .result'));
  await page.sees(markup, last);
  await page.sees('a & b', last);
  expect(await page.locator('.talk').locator('img, script, b, i').count()).toBe(0);
  expect(await last.locator('a').evaluateAll((links) => links.map(({ href }) => href))).toEqual([
    `${url}/b`,
    'https://example.com/',
  ]);
  expect(new Set(requests)).toEqual(new Set([new URL(page.url()).origin]));
  await page.audit();

  const toTheStart = () => page.locator('.from-bottom').evaluate((element) => element.scrollTo(0, -element.scrollHeight));
  await expect.poll(() => toTheStart().then(() => page.locator('.bubble').first().textContent())).toBe('prompt 0');
  await expect.poll(() => page.locator('.bubble').count()).toBeLessThan(100);

  await page.go('#/history');
  await page.button('Delete').first().click();
  await page.sees('The conversation is open in agent:main:again@local', page.modal);
});
