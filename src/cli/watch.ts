// `ls --watch`: the table of sessions, drawn again at every change.
import { SignalboxError } from '../protocol/errors.js';
import type { Host, Session } from '../protocol/types.js';
import { type Context, type Outcome, outcome } from './command.js';
import { follow } from './following.js';
import { printable, type Style, styleFor } from './style.js';
import { restoreOnExit } from './takeover.js';

/** Keeps the ages true. It asks the daemon nothing. */
const TICK_MS = 1000;
/** A burst of changes is drawn once. */
const GATHER_MS = 30;

/** Those that need a person come first, since the screen may not hold all. */
const inOrder = (sessions: Iterable<Session>) => [...sessions].sort((a, b) => Number(!a.dialog) - Number(!b.dialog));

export async function watch(context: Context, tableOf: (sessions: Session[], style: Style) => string): Promise<Outcome> {
  const { stdout } = process;
  if (!stdout.isTTY || !context.terminal.interactive || !context.terminal.showsProgress)
    throw new SignalboxError('usage', 'ls --watch needs a terminal, and prints no JSON.', 'In a script, use `signalbox events`.');
  const style = styleFor(stdout, context.env);
  let sessions = new Map<string, Session>();
  let hosts = new Map<string, Host>();
  let lost = false;
  let timer: NodeJS.Timeout | undefined;
  let due = false;
  let restore: (() => void) | undefined;

  function draw(): void {
    const away = printable([...hosts.values()]).filter(({ state }) => state !== 'connected');
    const notes = lost
      ? ['The daemon has gone. Waiting for it to return.']
      : away.map(({ label, state }) => `${label} is ${state}.`);
    const table = tableOf(printable(inOrder(sessions.values())), style) || 'No sessions.';
    const lines = [...notes.map(style.red), ...table.split('\n')];
    const room = Math.max(1, (stdout.rows || 24) - 1);
    const footer = `${lines.length > room ? `${lines.length - room} more · ` : ''}Ctrl-C ends`;
    stdout.write(
      `\x1b[H${lines
        .slice(0, room)
        .map((line) => `\x1b[K${line}\n`)
        .join('')}\x1b[J${style.dim(footer)}`,
    );
    due = false;
    timer = setTimeout(draw, TICK_MS);
  }

  function drawSoon(): void {
    if (!restore) {
      // The alternate screen, with no cursor and no wrapping.
      stdout.on('resize', drawSoon).write('\x1b[?1049h\x1b[?25l\x1b[?7l');
      restore = restoreOnExit(() => stdout.write('\x1b[?7h\x1b[?25h\x1b[?1049l'));
    }
    if (due) return;
    clearTimeout(timer);
    [due, timer] = [true, setTimeout(draw, GATHER_MS)];
  }

  await follow(context, {
    onSnapshot(snapshot) {
      sessions = new Map(snapshot.sessions.map((session) => [`${session.id}@${session.host}`, session]));
      hosts = new Map(snapshot.hosts.map((host) => [host.name, host]));
      lost = false;
      drawSoon();
    },
    onEvent(event) {
      if (event.type === 'session') sessions.set(`${event.session.id}@${event.session.host}`, event.session);
      if (event.type === 'session-deleted') sessions.delete(event.address.replace(/^[^@]*/, event.id));
      if (event.type === 'host') hosts.set(event.host.name, event.host);
      if (event.type === 'host-deleted') {
        hosts.delete(event.name);
        for (const [key, { host }] of sessions) if (host === event.name) sessions.delete(key);
      }
      drawSoon();
    },
    onLost() {
      lost = true;
      drawSoon();
    },
  }).finally(() => {
    clearTimeout(timer);
    restore?.();
  });
  return outcome(null);
}
