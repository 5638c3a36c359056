import { expect, test } from 'vitest';
import { gone } from '../support/box.js';
import { forEachTool } from './tools.js';

const historyFor = async (box, key, text) => (await box.ask(key, text)).history.map((prompt) => prompt.trim());

forEachTool(({ tool, scripting, start }) => {
  test('a relaunch resumes its own conversation, with its role and model, however the tool ended', async () => {
    const [first, second] = scripting.models;
    const named = (model) => expect.stringContaining(model.split('/').at(-1));
    const { box } = await start('--role', 'ROLE_ONE', '--model', first);
    expect(await box.ask('a', 'first')).toMatchObject({ role: 'ROLE_ONE', model: named(first) });
    const { conversationId, pid } = await box.status('a');

    process.kill(pid, 'SIGKILL');
    await box.reaches('a', 'exited');
    expect(await historyFor(box, 'a', 'second')).toEqual(['first']);
    const before = await box.status('a');
    box.tmux('kill-server');
    await gone(before.pid);
    expect(await historyFor(box, 'a', 'third')).toEqual(['first', 'second']);
    expect((await box.arrivals()).at(-1)).toMatchObject({ role: 'ROLE_ONE', model: named(first) });
    expect(await box.status('a')).toMatchObject({ conversationId, resumed: true, notice: null, model: first });

    if (!tool.resumesWith.includes('model')) return void (await box.fails('launch-mismatch', 'restart', 'a', '--model', second));
    expect(await box.ok('restart', 'a', '--model', second)).toMatchObject({ conversationId, resumed: true, model: second });
    expect(await box.ask('a', 'fourth')).toMatchObject({ history: { length: 3 }, model: named(second) });
  });

  test('a new role on resuming takes effect, or is refused', async () => {
    const { box } = await start('--role', 'ROLE_ONE');
    await box.ask('a', 'first');
    await box.ok('stop', 'a');
    if (!tool.resumesWith.includes('role')) return void (await box.fails('launch-mismatch', 'new', 'a', '--role', 'ROLE_TWO'));
    await box.ok('new', 'a', '--role', 'ROLE_TWO');
    expect(await box.ask('a', 'second')).toMatchObject({ role: 'ROLE_TWO', history: { length: 1 } });
  });

  test('an unprompted session and a reset one resume nothing, and a new conversation in the pane is followed', async () => {
    const { box } = await start();
    expect(await box.ok('restart', 'a')).toMatchObject({ state: 'idle', notice: null });
    await box.ask('a', 'first');
    await box.ok('reset', 'a');
    expect(await historyFor(box, 'a', 'second')).toEqual([]);

    const { value } = await box.json('send', 'a', scripting.newConversation, '--command', '--wait');
    if (tool.lacks.commands) return expect(value).toMatchObject({ state: 'not-sent', detail: tool.lacks.commands });
    expect(value).toMatchObject({ state: 'sent', evidence: 'typed' });
    expect(await historyFor(box, 'a', 'third')).toEqual([]);
    await box.shows('a', 'ECHO third');
    await box.ok('restart', 'a');
    expect(await historyFor(box, 'a', 'fourth')).toEqual(['third']);
    const prompts = async (...flags) =>
      (await box.ok('log', 'a', ...flags)).flatMap(({ kind, text }) => (kind === 'prompt' ? text : []));
    expect(await prompts()).toEqual(['third', 'fourth']);
    expect(await prompts('--all')).toEqual(['first', 'second', 'third', 'fourth']);
  });

  test("a fork has its parent's past and a future of its own, and a transcript that it needs is not deleted", async () => {
    const { box } = await start();
    await box.ask('a', 'past');
    if (tool.lacks.fork) return expect((await box.fails('unsupported', 'fork', 'a', 'b')).message).toContain(tool.lacks.fork);
    await box.ok('fork', 'a', 'b');
    expect(await historyFor(box, 'b', 'in the fork')).toEqual(['past']);
    expect(await historyFor(box, 'a', 'in the parent')).toEqual(['past']);
    const [parent, fork] = [await box.status('a'), await box.status('b')];
    expect(fork.conversationId).not.toBe(parent.conversationId);

    if (tool.conversations.fork === 'refers') {
      await box.fails('fork-depends', 'rm', 'a', '--transcript', '--yes');
      await box.ok('rm', 'a');
    } else expect((await box.ok('rm', 'a', '--transcript', '--yes')).deleted).toContain(parent.conversationId);
    await box.ok('restart', 'b');
    expect(await historyFor(box, 'b', 'alone')).toEqual(['past', 'in the fork']);
  });

  test('with its transcript deleted, a session starts afresh and says so', async () => {
    const { box } = await start();
    await box.ask('a', 'first');
    const { conversationId } = await box.ok('stop', 'a');
    await box.ok('history', 'rm', conversationId, '--yes');
    expect(await box.ok('restart', 'a')).toMatchObject({ resumed: false, notice: expect.stringContaining(conversationId) });
    expect(await historyFor(box, 'a', 'second')).toEqual([]);
  });
});
