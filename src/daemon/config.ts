// config.toml: reading it, saying where it is wrong, and keeping the last good version in force.
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { parse, TomlError } from 'smol-toml';
import * as z from 'zod';
import { notifySchema } from '../automation/notifications/configured.js';
import type { Bus } from '../links/nats.js';
import { SignalboxError } from '../protocol/errors.js';
import type { Home } from '../protocol/home.js';
import { MAIN_AGENT, parseAgentId } from '../protocol/keys.js';
import { launchFlags } from '../protocol/methods.js';
import { PERMISSIONS, type Permission } from '../protocol/schema.js';
import { closest } from '../protocol/text.js';
import { cleanRole, resolveFolder } from '../sessions/settings.js';
import { statOf } from '../tools/files.js';
import { archiveOf, toolNamed } from '../tools/index.js';
import type { Env } from '../tools/tool.js';

/** A string that one of our own parsers accepts, with that parser's words if it does not. */
const acceptedBy =
  (parser: (text: string) => unknown, path: string[] = []) =>
  (text: string | undefined, context: z.RefinementCtx) => {
    try {
      if (text !== undefined) parser(text);
    } catch (error) {
      const { message, hint } = error as SignalboxError;
      context.addIssue({ code: 'custom', path, message: `${message} ${hint ?? ''}`.trim() });
    }
  };

const dollars = z.number().min(0);
const priceSchema = z.strictObject({
  input: dollars,
  output: dollars,
  cacheRead: dollars.optional(),
  cacheWrite: dollars.optional(),
});
const agentSchema = z.strictObject({
  ...launchFlags,
  tool: launchFlags.tool.superRefine(acceptedBy(toolNamed)),
  role: launchFlags.role.superRefine(acceptedBy(cleanRole)),
  /** What a call from inside one of its sessions may do, beyond the ordinary. */
  allow: z.array(z.enum(Object.keys(PERMISSIONS) as Permission[])).optional(),
});
const path = z.string().min(1).optional();
const natsSchema = z.strictObject({
  url: z.url({ protocol: /^(nats|tls)$/, hostname: /./, error: 'must be a URL such as nats://bus.example:4222, or tls://…' }),
  ...{ user: z.string().optional(), password: z.string().optional(), token: z.string().optional() },
  ...{ creds: path, nkey: path, ca: path, cert: path, key: path },
});
export const configSchema = z.strictObject({
  port: z.int().min(0).max(65535).default(7420),
  /** A TLS port for other machines. */
  listen: z
    .string()
    .refine(
      (text) => Number(/^(?:[\w.-]+|\[[\da-f:]+\]):([1-9]\d*)$/i.exec(text)?.[1]) <= 65535,
      'must be an address and a port, such as "0.0.0.0:7421"',
    )
    .optional(),
  /** Where the user's own proxy serves this daemon. */
  publicUrl: z
    .string()
    .refine(
      (text) => /^https?:\/\/[^\s?#@]+$/.test(text) && URL.canParse(text),
      'must be a URL such as "https://box.example/signalbox"',
    )
    .optional(),
  nats: natsSchema.optional(),
  agents: z.record(z.string(), agentSchema).default({}),
  /** For each tool, further config folders whose conversations history reads. */
  history: z
    .record(z.string(), z.array(z.string().min(1)))
    .default({})
    .superRefine((folders, context) => {
      for (const tool of Object.keys(folders)) acceptedBy(archiveOf, [tool])(tool, context);
    }),
  notify: z.record(z.string(), notifySchema).default({}),
  prices: z.record(z.string(), priceSchema).default({}),
});

export type AgentConfig = z.infer<typeof agentSchema>;
export interface Config extends Omit<z.infer<typeof configSchema>, 'agents'> {
  agents: Map<string, AgentConfig>;
}

/** `[nats]`, with its files' paths resolved beside the config. */
export function busOf({ nats }: Config, home: Home, env: Env): Bus | undefined {
  const files = (['creds', 'nkey', 'ca', 'cert', 'key'] as const).map((file) => [
    file,
    nats?.[file] && resolveFolder(nats[file], dirname(home.config), env),
  ]);
  return nats && { ...nats, ...Object.fromEntries(files) };
}

const KEY_PART = /"([^"]*)"|'([^']*)'|([^\s."']+)/g;
const partsOf = (key: string) => [...key.matchAll(KEY_PART)].map((part) => part[1] ?? part[2] ?? part[3] ?? '');

/** For each line, the full key that it sets or opens. The parser gives no positions for what it accepts. */
function keysByLine(text: string): (string[] | undefined)[] {
  let table: string[] = [];
  const withoutLongStrings = text.replace(/""".*?"""|'''.*?'''/gs, (long) => long.replace(/[^\n]/g, ''));
  return withoutLongStrings.split('\n').map((line) => {
    const header = /^\s*\[+([^\]#]+)/.exec(line)?.[1];
    if (header) table = partsOf(header);
    const key = /^([^=#[]+)=/.exec(line)?.[1];
    return header ? table : key ? [...table, ...partsOf(key)] : undefined;
  });
}

function decode(bytes: Uint8Array): string {
  // Windows editors and PowerShell also save UTF-16, with a mark that says so.
  const utf16 = { 65534: 'utf-16le', 65279: 'utf-16be' }[((bytes[0] ?? 0) << 8) | (bytes[1] ?? 0)];
  return new TextDecoder(utf16 ?? 'utf-8').decode(bytes).replace(/\r\n?/g, '\n');
}

export function parseConfig(bytes: Uint8Array, file: string): Config {
  const text = decode(bytes);
  const keys = keysByLine(text);
  const mistake = (line: number, key: PropertyKey[] | undefined, why: string) =>
    new SignalboxError(
      'config-invalid',
      `${file}:${line}: ${key?.length ? `${key.join('.')}: ` : ''}${why}`,
      'Correct that line.',
    );
  const mistakeAt = (path: PropertyKey[], why: string) => {
    const shared = keys.map((key) => (key ? path.findIndex((part, index) => part !== key[index]) : 0));
    return mistake(shared.indexOf(shared.includes(-1) ? -1 : Math.max(...shared)) + 1, path, why);
  };

  const undecoded =
    text.includes('\ufffd') && !Buffer.from(bytes).includes('\ufffd')
      ? text.slice(0, text.indexOf('\ufffd')).split('\n').length
      : 0;
  if (undecoded) throw mistake(undecoded, keys[undecoded - 1], 'not valid UTF-8; save the file as UTF-8');
  let document: unknown;
  try {
    document = parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message quotes the file, which may hold keys.
    throw mistake(error.line, keys[error.line - 1], error.message.split('\n')[0]?.replace('Invalid TOML document: ', '') ?? '');
  }
  const { data, error } = configSchema.safeParse(document);
  if (!data) {
    const issue = error.issues[0] as z.core.$ZodIssue;
    if (issue.code !== 'unrecognized_keys') throw mistakeAt(issue.path, issue.message);
    const [unknown = ''] = issue.keys;
    const tables = { agents: agentSchema, nats: natsSchema, notify: notifySchema, prices: priceSchema };
    const meant = closest(unknown, Object.keys((tables[issue.path[0] as keyof typeof tables] ?? configSchema).shape));
    throw mistakeAt([...issue.path, unknown], `unknown key${meant ? `; did you mean ${meant}?` : ''}`);
  }
  const agents = new Map<string, AgentConfig>();
  for (const [name, agent] of Object.entries(data.agents)) {
    try {
      if (agents.has(parseAgentId(name))) throw new Error('Agent ids ignore letter case, so this one is there twice.');
    } catch (cause) {
      throw mistakeAt(['agents', name], (cause as Error).message);
    }
    agents.set(parseAgentId(name), agent);
  }
  return { ...data, agents: new Map([[MAIN_AGENT, {}], ...agents]) };
}

export function readConfig(file: string): Config {
  try {
    return parseConfig(statOf(file) ? readFileSync(file) : new Uint8Array(), file);
  } catch (error) {
    throw error instanceof SignalboxError ? error : new SignalboxError('config-invalid', `${file}: ${(error as Error).message}`);
  }
}

/** The config in force. The file is checked at each use, so a change counts at once and nothing is watched. */
export class LiveConfig {
  private version: string;
  private state: { config: Config; error?: SignalboxError };

  constructor(
    private readonly file: string,
    private readonly onError: (error: unknown) => void,
  ) {
    this.version = this.fileVersion();
    this.state = { config: readConfig(file) };
  }

  private fileVersion(): string {
    const { ino, size, ctimeMs } = statOf(this.file) ?? {};
    return `${ino} ${size} ${ctimeMs}`;
  }

  get current(): { config: Config; error?: SignalboxError } {
    const version = this.fileVersion();
    if (version === this.version) return this.state;
    this.version = version;
    try {
      this.state = { config: readConfig(this.file) };
    } catch (error) {
      this.state = { config: this.state.config, error: error as SignalboxError };
      this.onError(error);
    }
    return this.state;
  }

  agent(id: string): AgentConfig {
    const { config, error } = this.current;
    const agent = config.agents.get(id);
    if (agent) return agent;
    const meant = closest(id, config.agents.keys());
    const hint = error
      ? `The config has a mistake, so its last good version is in force: ${error.message}`
      : meant && `Did you mean ${meant}?`;
    throw new SignalboxError('agent-not-found', `There is no agent "${id}".`, hint ?? `Add [agents.${id}] to ${this.file}.`);
  }
}
