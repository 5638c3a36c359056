// What may come next on a command line.
import { localClient } from '../client/socket.js';
import type { Environment } from '../protocol/home.js';
import { resolveTarget } from '../protocol/keys.js';
import { COMMANDS, partsOf } from './commands/index.js';

/** Pressing Tab never starts the daemon. */
async function keys(env: Environment): Promise<string[]> {
  const client = localClient({ env, start: false });
  const sessions = await client.call('sessions.list').catch(() => []);
  client.close();
  return sessions.map(({ address, agentId }) =>
    agentId === (env.SIGNALBOX_AGENT || 'main') ? resolveTarget({ key: address }).key.name : address.replace(/@local$/, ''),
  );
}

async function candidates(before: string[], current: string, env: Environment): Promise<string[]> {
  const command = COMMANDS.find((candidate) => partsOf(candidate).names.every((name, index) => before[index] === name));
  if (!command) {
    const open = COMMANDS.map((candidate) => partsOf(candidate).names).filter((names) =>
      before.every((word, index) => names[index] === word),
    );
    return [...new Set(open.flatMap((names) => names[before.length] ?? []))];
  }
  const flags = [
    ...(command.options ?? []).map(([declared]) => declared.replace(/^-\w, /, '')),
    '--json',
    '--agent <id>',
    '--help',
  ];
  const takesValue = (word: string | undefined) => flags.some((flag) => flag.startsWith(`${word} <`));
  if (takesValue(before.at(-1))) return before.at(-1) === '--key' ? keys(env) : [];
  if (current.startsWith('-')) return flags.map((flag) => flag.replace(/ .*/, ''));
  const { names, args } = partsOf(command);
  const given = before.filter((word, index) => index >= names.length && !word.startsWith('-') && !takesValue(before[index - 1]));
  const next = args[given.length]?.slice(1, -1) ?? '';
  return next === 'key' ? keys(env) : next.includes('|') ? next.split('|') : [];
}

export async function complete(words: string[], env: Environment): Promise<string[]> {
  const current = words.at(-1) ?? '';
  return (await candidates(words.slice(0, -1), current, env)).filter((word) => word.startsWith(current));
}
