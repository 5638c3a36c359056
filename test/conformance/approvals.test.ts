import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { forEachTool } from './tools.js';

forEachTool(({ tool, start }) => {
  test('a rule sees the whole of a command, and of an edit where the tool names its file', async () => {
    const { box } = await start();
    const namesFile = tool.name !== 'codex';
    await box.ok('auto', 'a', '--for', '1h', '--allow', 'touch *', 'edit:*.txt', '--deny', 'touch no');
    await box.ok('send', 'a', `RUN touch "it's" 'a b'`, '--wait');
    if (namesFile) await box.ok('send', 'a', `WRITE ${box.project}/new.txt`, '--wait');
    expect((await box.json('send', 'a', 'RUN touch no', '--wait')).value.dialog).toBeNull();
    await box.exits(5, 'send', 'a', 'RUN touch one; touch two', '--wait');

    const made = ["it's", 'a b', 'new.txt', 'no', 'one'].map((name) => existsSync(join(box.project, name)));
    expect(made).toEqual([true, true, namesFile, false, false]);
    const answers = (await box.ok('audit')).map(({ by, answer, confirmed }) => `${by} ${answer} ${confirmed}`);
    expect(answers).toEqual([...Array(namesFile ? 2 : 1).fill('rule allow true'), 'rule deny true']);
  });
});
