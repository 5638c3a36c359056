// The webhooks and commands of config.toml. What tools and people wrote stays text in each.
import { spawn } from 'node:child_process';
import * as z from 'zod';
import { systemCode } from '../../protocol/errors.js';
import type { Environment } from '../../protocol/home.js';
import { NOTICE_KINDS, type Notice } from '../../protocol/methods/push.js';
import { value } from '../../protocol/schema.js';
import { type Failure, type Post, post, type Sink } from './sink.js';

export const notifySchema = z
  .strictObject({
    url: z
      .url({ protocol: /^https?$/, error: 'must be an http or https URL' })
      .refine((url) => !/^\w+:\/\/[^/?#]*@/.test(url), 'must not hold a user or password; give an Authorization header')
      .optional(),
    format: z.enum(['json', 'ntfy', 'slack']).optional(),
    headers: z.record(z.string().regex(/^[\w-]+$/), z.string().regex(/^[ -~]*$/, 'must be one line of ASCII')).optional(),
    command: z.tuple([value.min(1)], value).optional(),
    on: z.array(z.enum(NOTICE_KINDS)).default([...NOTICE_KINDS]),
    /** False keeps dialogs, replies and screens on this machine. */
    text: z.boolean().default(true),
  })
  .refine(({ url, command }) => !url !== !command, 'give either url or command')
  .refine(({ url, format, headers }) => url || !(format || headers), 'format and headers go with url');
export type NotifyConfig = z.infer<typeof notifySchema>;

const JSON_BODY = { 'content-type': 'application/json' };
const NTFY_TAGS = { waiting: 'raised_hand', finished: 'checkered_flag', died: 'warning' };

/** RFC 2047, which ntfy decodes: also for text that only looks encoded. */
const headerText = (text: string) =>
  /^[ -~]*$/.test(text) && !text.includes('=?') ? text : `=?UTF-8?B?${Buffer.from(text).toString('base64')}?=`;
/** Slack reads mentions and links from these even where its markup is off. */
const slackText = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

const FORMATS: Record<NonNullable<NotifyConfig['format']>, (notice: Notice) => Post> = {
  json: (notice) => ({ headers: JSON_BODY, body: JSON.stringify(notice) }),
  ntfy: ({ kind, title, text, address, url }) => ({
    headers: {
      ...{ title: headerText(title), tags: NTFY_TAGS[kind], priority: kind === 'finished' ? 'default' : 'high' },
      ...(url && { click: url }),
    },
    body: text || address || title,
  }),
  slack: ({ title, text, url }) => ({
    headers: JSON_BODY,
    body: JSON.stringify({
      text: [slackText(title), slackText(text), url && `<${slackText(url)}>`].filter(Boolean).join('\n'),
      ...{ mrkdwn: false, unfurl_links: false, unfurl_media: false },
    }),
  }),
};

/** Only a whole argument is replaced, so that no text is spliced into a script; and none becomes an option. */
function argumentFor(given: string, notice: Notice): string {
  const field = /^\{(kind|title|text|address|url)\}$/.exec(given)?.[1] as keyof Notice | undefined;
  return field ? `${notice[field] ?? ''}`.replace(/^-/, ' -') : given;
}

function run([program, ...args]: [string, ...string[]], notice: Notice, env: Environment, signal: AbortSignal) {
  return new Promise<Failure | undefined>((resolve) => {
    const words = args.map((arg) => argumentFor(arg, notice));
    const child = spawn(program, words, { env, cwd: env.HOME, detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
    child.on('error', (error) => resolve({ why: `it could not be started (${systemCode(error)})`, retry: true }));
    const { pid } = child;
    if (pid === undefined) return;
    signal.addEventListener('abort', () => {
      try {
        if (child.exitCode === null && child.signalCode === null) process.kill(-pid, 'SIGKILL');
      } catch (error) {
        resolve({ why: `it did not end in time, and could not be killed (${systemCode(error)})`, retry: false });
      }
    });
    child.stdin.on('error', () => undefined).end(`${JSON.stringify(notice)}\n`);
    child.on('exit', (code, ending) => {
      const why = signal.aborted ? 'it did not end in time' : `it ended with ${ending ?? `exit code ${code}`}`;
      resolve(code === 0 ? undefined : { why, retry: true });
    });
  });
}

export const configuredSink = (name: string, config: NotifyConfig, env: Environment): Sink => ({
  name: `notify.${name}`,
  kinds: config.on,
  send(whole, signal) {
    const notice = config.text ? whole : { ...whole, text: '' };
    if (config.command) return run(config.command, notice, env, signal);
    const { headers, body } = FORMATS[config.format ?? 'json'](notice);
    const own = Object.entries(config.headers ?? {}).map(([header, text]) => [header.toLowerCase(), text]);
    return post(config.url ?? '', { headers: { ...headers, ...Object.fromEntries(own) }, body }, signal);
  },
});
