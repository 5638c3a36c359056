import { readFileSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { forEachTool } from './tools.js';

forEachTool(({ tool, start }) => {
  test('history finds, reads, counts, resumes and deletes what the tool writes today', async () => {
    const { box } = await start();
    const search = async (query) => (await box.ok('history', 'search', query)).rows;
    await box.ask('a', 'the Café zeppelin');
    expect(await search('zeppelin')).toHaveLength(1);
    const asked = await box.exits(5, 'send', 'a', 'RUN touch made; echo out$((6*7))put', '--wait');
    await box.ok('respond', 'a', 'allow', '--dialog', asked.dialog.id);
    await box.ok('wait', 'a');
    const { conversationId, address } = await box.status('a');
    await expect
      .poll(() => search('cafe "touch made" DONE'))
      .toMatchObject([{ tool: tool.name, conversationId, cwd: box.project, session: address }]);
    expect(await search('out42put')).toEqual([]);

    const [{ ref, deletion }, ...others] = (await box.ok('history', 'ls')).rows;
    expect([deletion.refused.code, others]).toEqual(['conversation-in-use', []]);
    expect((await box.ok('history', 'show', ref)).messages).toEqual(await box.ok('log', 'a'));
    await box.fails('conversation-in-use', 'history', 'rm', ref, '--yes');
    await box.fails('conversation-in-use', 'history', 'resume', ref, 'b');

    // The scripted model reports 20 tokens of output for each call: three so far, and one more in the fork.
    const output = async () => (await box.ok('history', 'usage')).totals.output;
    await expect.poll(output).toBe(60);
    await box.ok('fork', 'a', 'fork');
    await box.ask('fork', 'in the fork');
    await expect.poll(output).toBe(80);
    await box.ok('rm', 'a');
    if (tool.conversations.fork === 'refers') await box.fails('fork-depends', 'history', 'rm', ref, '--yes');
    await box.ok('rm', 'fork', '--transcript', '--yes');

    expect(await box.ok('history', 'resume', ref, 'b', { cwd: box.home })).toMatchObject({
      cwd: box.project,
      conversationId,
      resumed: true,
    });
    expect((await box.ask('b', 'again')).history[0]).toContain('zeppelin');
    await box.ok('rm', 'b');
    const { stayed } = await box.ok('history', 'rm', ref, '--yes');
    expect((await box.ok('history', 'ls')).rows).toEqual([]);
    const small = (path) => statSync(path).isFile() && statSync(path).size < 5e6;
    const holders = box.find(box.home, '').filter((path) => small(path) && readFileSync(path).includes('Café zeppelin'));
    expect(holders.filter((path) => !stayed.some((copy) => path.startsWith(copy.path)))).toEqual([]);
  });
});
