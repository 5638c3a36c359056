import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Environment } from '../../protocol/home.js';
import { type Command, type Context, outcome } from '../command.js';

/** Undefined where there is no desktop, as over ssh. */
function opener({ BROWSER, WSL_DISTRO_NAME, DISPLAY, WAYLAND_DISPLAY }: Environment): string[] | undefined {
  if (BROWSER) return [BROWSER];
  if (process.platform === 'darwin') return ['open'];
  if (WSL_DISTRO_NAME) return ['rundll32.exe', 'url.dll,FileProtocolHandler'];
  return DISPLAY || WAYLAND_DISPLAY ? ['xdg-open'] : undefined;
}

/** Whether a program that shows links was started. */
export function showInBrowser(link: string, env: Environment): Promise<boolean> {
  const [program, ...args] = opener(env) ?? [];
  if (!program) return Promise.resolve(false);
  const child = spawn(program, [...args, link], { env, stdio: 'ignore', detached: true });
  child.unref();
  return once(child, 'spawn').then(
    () => true,
    () => false,
  );
}

async function show(link: string, env: Environment): Promise<string> {
  const done = (await showInBrowser(link, env))
    ? 'Opening it in your browser.'
    : 'No browser could be started: open it yourself.';
  return `${done} The link works once. For a phone, use \`signalbox pair\`.`;
}

const invite = ({ client }: Context) => client.call('devices.pair', { via: 'loopback' });

/** Returns what to tell the person. */
export async function openWebApp(context: Context): Promise<string> {
  const { link } = await invite(context);
  return `The web app is at ${link}\n${await show(link, context.env)}`;
}

export const open: Command<[], { print?: boolean }> = {
  usage: 'open',
  summary: 'Open the web app in a browser on this machine, and pair that browser',
  options: [['--print', 'only print the one-time link']],
  examples: ['open', 'open --print'],
  local: true,
  async run(context, _args, { print }) {
    const { link, expiresAt } = await invite(context);
    const note = print ? '' : await show(link, context.env);
    return outcome({ link, expiresAt }, { text: (value) => value.link, note: () => note });
  },
};
