// The web app in Chromium: the size of its first page, a large board and a long conversation beside small ones, and an idle tab.
import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import type { Page } from 'playwright-core';
import { openBrowser, SCREENS } from '../sandbox/browser.js';
import { openSandbox } from '../sandbox/sandbox.js';
import { type Turn, writeConversation } from '../sandbox/transcript.js';
import type { Client } from '../src/client/client.js';
import { localClient } from '../src/client/socket.js';
import { quantile } from './quantile.js';

const [OPENINGS, FRAMES] = [9, 300];
const IDLE = { spans: 7, ms: 10_000 };
const REPLY = 'The **cause** is in `retry`:\n\n```ts\nconst ceiling = Math.min(30_000, 250 * 2 ** n);\n```\n\n- one\n- two';

// These run in the page. They are text, since this file is compiled for Node.js.
const opening = (hash: string, selector: string) => `new Promise((resolve) => {
  const start = performance.now();
  location.assign(${JSON.stringify(hash)});
  const check = () => (document.querySelector(${JSON.stringify(selector)}) ? setTimeout(() => resolve(performance.now() - start)) : requestAnimationFrame(check));
  requestAnimationFrame(check);
})`;

/** Scrolls by 100 px a frame, turning at the ends. */
const scrolling = (step: number) => `(async () => {
  const [box, gaps] = [document.querySelector('main .scroll'), []];
  let [step, last] = [${step}, await new Promise(requestAnimationFrame)];
  while (gaps.length < ${FRAMES}) {
    const before = box.scrollTop;
    box.scrollTop += step;
    if (box.scrollTop === before) step = -step;
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - last);
    last = now;
  }
  return gaps;
})()`;

async function measure(
  page: Page,
  hash: string,
  selector: string,
  step: number,
  meanwhile?: (round: number) => Promise<unknown>,
) {
  const cdp = await page.context().newCDPSession(page);
  await cdp.send('Performance.enable', { timeDomain: 'threadTicks' });
  const busyMs = async () =>
    1000 * ((await cdp.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration')?.value ?? 0);
  const times: number[] = [];
  for (let round = 0; round < OPENINGS; round++) {
    await page.evaluate(opening('#/settings', '[role=switch]'));
    times.push(await page.evaluate(opening(hash, selector)));
  }
  let scrolled = false;
  const changing = (async () => {
    for (let round = 0; meanwhile && !scrolled; round++) await Promise.all([meanwhile(round), delay(100)]);
  })();
  const before = await busyMs();
  const gaps: number[] = await page.evaluate(scrolling(step));
  const work = ((await busyMs()) - before) / FRAMES;
  scrolled = true;
  await changing;
  return {
    work,
    open: quantile(times, 0.5),
    median: quantile(gaps, 0.5),
    slow: quantile(gaps, 0.95),
    elements: await page.locator('*').count(),
  };
}

function report(name: string, figures: Awaited<ReturnType<typeof measure>>, small = figures): void {
  const { open, work, median, slow, elements } = figures;
  const ratio = (key: 'open' | 'slow') => (figures === small ? '' : ` (${(figures[key] / small[key]).toFixed(2)}x)`);
  const frames = `frames ${median.toFixed(1)} ms, 95th percentile ${slow.toFixed(1)} ms${ratio('slow')}, main thread ${work.toFixed(1)} ms a frame`;
  console.log(`${name.padEnd(16)} opens in ${open.toFixed(0)} ms${ratio('open')}; ${frames}; ${elements} elements`);
}

/** The daemon's time on a CPU in each of some spans. V8 tidies its heap in one of the first, tab or no tab. */
async function idleCost(client: Client): Promise<string> {
  const { pid } = await client.call('daemon.status');
  const spentMs = () => Number.parseFloat(readFileSync(`/proc/${pid}/schedstat`, 'utf8')) / 1e6;
  const spans: number[] = [];
  while (spans.length < IDLE.spans) {
    const before = spentMs();
    await delay(IDLE.ms);
    spans.push(spentMs() - before);
  }
  return `median ${quantile(spans, 0.5).toFixed(1)} ms of CPU in ${IDLE.ms / 1000} s (${spans.map((ms) => ms.toFixed(1)).join(', ')})`;
}

export async function benchWeb(): Promise<void> {
  const [sandbox, browser] = [await openSandbox(['claude']), await openBrowser()];
  const client = localClient({ env: sandbox.env, start: false });
  try {
    await sandbox.run(['daemon', 'start']);
    const page = await browser.newPage(SCREENS.desktop);
    await page.goto((await client.call('devices.pair')).link);
    await page.getByText('No sessions yet').waitFor();
    const bytes = (ending: string): Promise<number> =>
      page.evaluate(
        `performance.getEntriesByType('resource').filter(({ name }) => name.endsWith('${ending}')).reduce((sum, entry) => sum + entry.encodedBodySize, 0)`,
      );
    console.log(
      `First page, gzipped: ${(await bytes('.js')) / 1000} kB of JavaScript, ${(await bytes('.css')) / 1000} kB of CSS`,
    );

    await client.call('sessions.create', { key: 's0', tool: 'shell' });
    await page.evaluate(opening('#/session/s0', '.composer'));
    console.log(`Idle, a tab open: ${await idleCost(client)}`);
    const address = page.url();
    await page.goto('about:blank');
    console.log(`Idle, no tab:     ${await idleCost(client)}`);
    await page.goto(address);
    await page.locator('.composer').waitFor();

    async function conversation(messages: number) {
      const turns = Array.from(
        { length: messages / 4 },
        (_, n): Turn => [`prompt ${n}`, [['npm test', 'ok\n'.repeat(50)]], REPLY],
      );
      const ref = writeConversation(sandbox.home, sandbox.project, turns);
      await client.call('history.index');
      await client.call('sessions.create', { key: `long-${messages}`, ref });
      return measure(page, `#/session/long-${messages}`, '.reply strong', -100);
    }
    const short = await conversation(100);
    report('100 messages', short);
    report('10,000 messages', await conversation(10_000), short);
    for (const key of ['long-100', 'long-10000']) await client.call('sessions.delete', { key });

    let made = 0;
    async function board(sessions: number) {
      for (; made < sessions; made++) await client.call('sessions.create', { key: `s${made}`, tool: 'shell' });
      return measure(page, '#/', '.row', 100, (round) =>
        client.call('sessions.patch', { key: `s${round % made}`, label: `change ${round}` }),
      );
    }
    const few = await board(20);
    report('20 sessions', few);
    report('200 sessions', await board(200), few);
  } finally {
    client.close();
    await browser.close();
    await sandbox.close();
  }
}
