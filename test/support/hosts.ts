// A second host for a test that is not about the link: another box, paired over loopback.
import { openBox } from './box.js';

/** Returns the other host's box. */
export async function addHost(home, name, { tools = [], label = name } = {}) {
  const other = await openBox(tools);
  await home.ok('host', 'add', name, (await other.ok('pair')).link, '--label', label);
  return other;
}
