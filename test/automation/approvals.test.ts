import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withSession } from '../support/box.js';

const log = async (box, key = 'a') => (await box.ok('audit', key)).map(({ by, answer, detail }) => [by, answer, detail]);

async function leftToPerson(box, prompt) {
  const { dialog } = await box.exits(5, 'send', 'a', prompt, '--wait');
  await box.ok('respond', 'a', 'deny', '--dialog', dialog.id);
  return dialog;
}

test('a rule answers the plain commands that it names, calls nobody to them, and leaves the rest to the person', async () => {
  const { box } = await withSession();
  const made = (name) => existsSync(join(box.project, name));
  expect((await box.ok('auto', 'a')).auto).toBeNull();
  const { auto } = await box.ok('auto', 'a', '--for', '1h', '--allow', 'touch *', 'mkdir *', 'tool:*', '--deny', 'touch secret*');
  expect(auto).toMatchObject({ allow: ['touch *', 'mkdir *', 'tool:*'], deny: ['touch secret*'] });
  expect((await box.run(['ls'])).stdout).toContain('auto-approval on');
  expect((await box.run(['status', 'a'])).stdout).toMatch(/auto-approval +on until .*allows 'touch \*'/);

  await box.killDaemon();
  await box.ok('wait', 'a');
  const states = new Set();
  await box.client().subscribe({ onEvent: (event) => event.type === 'session' && states.add(event.session.state) });
  await box.ok('run', '--key', 'a', 'RUN touch made');
  await box.ok('run', '--key', 'a', 'RUN touch secret');
  expect((await box.results()).at(-1)).toContain('forbids this: touch secret*');
  expect([states.has('working'), states.has('waiting')]).toEqual([true, false]);

  for (const rest of ['; touch b', ' > b', ' $(touch b)']) await leftToPerson(box, `RUN touch a${rest}`);
  expect((await leftToPerson(box, 'ASK')).kind).toBe('question');
  expect(['made', 'secret', 'a', 'b'].filter(made)).toEqual(['made']);
  expect(await log(box)).toEqual([
    ['rule', 'allow', 'touch *'],
    ['rule', 'deny', 'touch secret*'],
    ...Array(4).fill(['person', 'deny', 'socket']),
  ]);
  expect((await box.ok('audit'))[0]).toMatchObject({ address: 'agent:main:a@local', text: 'Bash: touch made', confirmed: true });
});

test('a rule takes a dialog that is open already, and ends by its stop pattern, by its time and by --off', async () => {
  const { box } = await withSession();
  const { id } = await box.exits(5, 'send', 'a', 'RUN touch made', '--wait');
  await box.ok('auto', 'a', '--for', '1h', '--allow', '*', '--stop-on', 'git push*');
  await box.ok('wait', 'a', '--send', id);
  await leftToPerson(box, 'RUN touch x && git push');
  expect((await box.status('a')).auto).toBeNull();
  expect((await log(box)).slice(0, 2)).toEqual([
    ['rule', 'allow', '*'],
    ['rule', 'stop', 'git push*'],
  ]);

  const rules = [];
  await box.client().subscribe({ onEvent: (event) => event.type === 'session' && rules.push(event.session.auto) });
  await box.ok('auto', 'a', '--for', '2s', '--allow', '*');
  await expect.poll(() => rules.some(Boolean) && rules.at(-1)).toBeNull();
  await leftToPerson(box, 'RUN touch late');
  await box.ok('auto', 'a', '--for', '1h', '--allow', '*');
  await box.ok('rename', 'a', 'b');
  expect((await box.status('b')).auto.allow).toEqual(['*']);
  expect((await box.ok('auto', 'b', '--off')).auto).toBeNull();
  expect(await log(box, 'b')).toHaveLength(4);
});

test('an edit or a read is judged by where its path really leads', async () => {
  const { box } = await withSession();
  mkdirSync(join(box.project, 'src'));
  symlinkSync(box.home, join(box.project, 'src/out'));
  symlinkSync(join(box.home, 'absent'), join(box.project, 'src/dangling'));
  await box.ok('auto', 'a', '--for', '1h', '--allow', 'edit:src/*', `read:${box.root}/open/*`, '--deny', 'tool:Web*');
  await box.ok('send', 'a', `WRITE ${box.project}/src/new/a.ts`, '--wait');
  expect(existsSync(join(box.project, 'src/new/a.ts'))).toBe(true);
  for (const path of ['src/out/a', 'src/.env', 'README']) await leftToPerson(box, `WRITE ${box.project}/${path}`);
  await box.json('send', 'a', `WRITE ${box.project}/src/dangling`, '--wait');
  await box.ok('interrupt', 'a');
  const read = (name) => `CALL Read ${JSON.stringify({ file_path: box.write(join(box.root, name, 'file'), 'its text') })}`;
  await box.ok('send', 'a', read('open'), '--wait');
  await leftToPerson(box, read('closed'));
  await box.ok('send', 'a', `CALL WebFetch ${JSON.stringify({ url: box.url, prompt: 'x' })}`, '--wait');
  expect((await log(box)).flatMap(([by, answer]) => (by === 'rule' ? answer : []))).toEqual(['allow', 'allow', 'deny']);
});

test('a deny pattern holds for the path that was asked for, also where that is a link', async () => {
  const { box } = await withSession();
  mkdirSync(join(box.project, 'settings'));
  symlinkSync('settings', join(box.project, 'config'));
  await box.ok('auto', 'a', '--for', '1h', '--allow', 'edit:*', '--deny', 'edit:config/*');
  await box.json('send', 'a', `WRITE ${box.project}/config/db`, '--wait');
  expect(await log(box)).toEqual([['rule', 'deny', 'edit:config/*']]);
});

test('a path that Gemini would decode, strip or search for is left to the person', async () => {
  const { box } = await withSession('gemini');
  for (const name of ['.github/ci.yml', 'there.yml']) box.write(join(box.project, name), 'old');
  await box.ok('auto', 'a', '--for', '1h', '--allow', 'edit:*');
  const replace = (file_path) =>
    `CALL replace ${JSON.stringify({ file_path, instruction: 'x', old_string: 'old', new_string: 'new' })}`;
  for (const prompt of [replace('ci.yml'), 'WRITE %2egithub/a.yml', 'WRITE @.github/b.yml'])
    expect((await leftToPerson(box, prompt)).kind).toBe('permission');
  await box.ok('send', 'a', replace('there.yml'), '--wait');
  expect(readFileSync(join(box.project, 'there.yml'), 'utf8')).toBe('new');
});

test('no rule answers a trust dialog, and the log has the answers of --trust, of an agent and of the pane', async () => {
  const { box, session } = await withSession();
  const [first, second] = ['one', 'two'].map((name) => join(box.write(join(box.root, name, 'file'), ''), '..'));
  const { dialog } = await box.exits(5, 'new', 'b', '--cwd', first);
  expect((await box.ok('auto', 'b', '--for', '1h', '--allow', '*')).dialog).toEqual(dialog);

  const inside = { env: { SIGNALBOX_SESSION: session.id } };
  await box.fails('forbidden', 'auto', 'a', '--for', '1h', '--allow', '*', inside);
  box.configure('[agents.main]\nallow = ["dialogs"]');
  await box.ok('respond', 'b', 'allow', '--dialog', dialog.id, inside);
  expect(await log(box, 'b')).toEqual([['agent', 'allow', session.address]]);
  await box.ok('new', 'c', '--cwd', second, '--trust');
  expect(await log(box, 'c')).toEqual([['trust-flag', 'allow', null]]);

  await box.exits(5, 'send', 'a', 'RUN touch private-name', '--wait');
  await expect
    .poll(async () => (await box.status('a')).dialog && box.press('a', 'Escape').then(() => 'again'), { interval: 2500 })
    .toBeNull();
  expect(await log(box)).toEqual([['pane', null, null]]);

  await box.ok('reset', 'a');
  const { rows } = await box.ok('history', 'search', 'private-name');
  await box.ok('history', 'rm', rows[0].ref, '--yes');
  expect(await box.ok('audit', 'a')).toMatchObject([{ by: 'pane', text: '' }]);
  await box.ok('rm', 'a', '--yes');
  await box.ok('rm', 'c', '--yes');
  expect((await box.ok('audit')).map(({ address }) => address)).toEqual([...'bca'].map((key) => `agent:main:${key}@local`));
  expect(await log(box, 'c')).toEqual([['trust-flag', 'allow', null]]);
  expect(await box.ok('audit', '--agent', 'main')).toHaveLength(3);
  await box.fails('session-not-found', 'audit', 'nobody');

  await box.fails('usage', 'auto', 'b', '--allow', 'ls');
  await box.fails('invalid-params', 'auto', 'b', '--for', '1h', '--allow', 'npm test && ls');
});
