// Writes docs/web.png: the web demo on a desktop and a phone, side by side. Run it after a build.
import { openBrowser, SCREENS } from '../sandbox/browser.js';
import { installTool } from '../sandbox/install.js';
import { continueOffline } from '../sandbox/network.js';
import { openShowcase } from '../sandbox/showcase.js';

continueOffline(() => installTool('claude'));
const [showcase, browser] = [await openShowcase(), await openBrowser()];

async function shoot(options: Parameters<typeof browser.newPage>[0], hash: string, ready: string): Promise<string> {
  const page = await browser.newPage({ ...options, locale: 'en-GB' });
  await page.goto(await showcase.link());
  await page.locator('.row .working').waitFor();
  await page.goto(new URL(hash, page.url()).href);
  await page.locator(ready).first().waitFor();
  return `<img src="data:image/png;base64,${(await page.screenshot()).toString('base64')}">`;
}

try {
  const desktop = await shoot({ viewport: { width: 1340, height: 844 } }, '#/', '.dialog');
  const phone = await shoot({ ...SCREENS.phone, colorScheme: 'dark' }, '#/session/retry', '.hljs-keyword');
  const sheet = await browser.newPage({ viewport: { width: 1754, height: 846 } });
  const style = 'body { margin: 0; display: flex; gap: 20px } img { border: 1px solid #8886; border-radius: 12px }';
  await sheet.setContent(`<style>${style}</style>${desktop}${phone}`);
  await sheet.screenshot({ path: 'docs/web.png', omitBackground: true });
} finally {
  await browser.close();
  await showcase.close();
}
