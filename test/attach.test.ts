// `attach` to a session on another host, on a real terminal.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openBox } from './support/box.js';
import { addHost } from './support/hosts.js';

async function withRemoteShell() {
  const box = await openBox([]);
  const build = await addHost(box, 'build');
  await box.ok('run', '--key', 'a@build', '--tool', 'shell', 'echo earlier');
  return { box, build };
}

test('it shows the screen, passes keys and pastes, follows the size, and Ctrl-b d leaves the session running', async () => {
  const { box, build } = await withRemoteShell();
  const person = box.onTerminal(['attach', 'a@build']);
  await person.shows('earlier');
  person.press('sleep 600', 'Enter');
  await build.reaches('a', 'working');
  person.press('C-c');
  await build.reaches('a', 'idle');
  person.outer('set-buffer', 'echo "漢"字\nstty size', ';', 'paste-buffer', '-p');
  await person.shows('stty size');
  expect(person.text()).not.toContain('漢字');
  person.press('Enter');
  await person.shows('漢字\n30 100');

  person.outer('resize-window', '-x', '60', '-y', '12');
  await person.shows('Enlarge to 80x24');
  person.press('stty size', 'Enter');
  await person.shows('24 80');
  person.outer('resize-window', '-x', '110', '-y', '35');
  await expect.poll(() => person.text()).not.toContain('Enlarge');
  person.press('stty size', 'Enter');
  await person.shows('35 110');
  person.press('echo "la"st', 'Enter', 'C-b', 'd');
  await person.shows('exit 0');
  await build.shows('a', 'last');
});

test("the person's terminal is put back on every way out", async () => {
  const { box, build } = await withRemoteShell();
  await box.ok('send', 'a@build', String.raw`printf '\e[?1049h\e[?25l\e[?1h\e[?1002h\e[2;5r%s' full; sleep 600`);
  const field = (person, format) => person.outer('display', '-p', format).trim();
  const modes = (person) => [
    field(person, '#{alternate_on}#{cursor_flag}#{keypad_cursor_flag}#{mouse_any_flag}'),
    execFileSync('stty', ['-a', '-F', field(person, '#{pane_tty}')], { encoding: 'utf8' }).match(/-?icanon/)[0],
  ];
  const signal = (name) => (person) => {
    const shell = field(person, '#{pane_pid}');
    process.kill(Number(readFileSync(`/proc/${shell}/task/${shell}/children`, 'utf8')), name);
  };
  for (const [leave, exit] of [
    [(person) => person.press('C-b', 'd'), 0],
    [signal('SIGTERM'), 143],
    [signal('SIGINT'), 130],
    [() => box.killDaemon(), 4],
    [() => build.ok('stop', 'a'), 0],
  ]) {
    const person = box.onTerminal(['attach', 'a@build']);
    await expect.poll(() => modes(person)).toEqual(['1011', '-icanon']);
    await leave(person);
    await person.shows(`exit ${exit}`);
    expect(modes(person)).toEqual(['0100', 'icanon']);
  }
});

test('a lost link to the host ends it with a reason', async () => {
  const { box, build } = await withRemoteShell();
  const person = box.onTerminal(['attach', 'a@build']);
  await person.shows('earlier');
  await build.killDaemon();
  await person.shows('The link to agent:main:a@build broke');
});
