import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PNG } from '../support/box.js';
import { forEachTool, outcome } from './tools.js';

forEachTool(({ tool, scripting, start }) => {
  test('ten concurrent sends are ten turns, each with its own receipt and reply, and a retry arrives once', async () => {
    const { box } = await start();
    const texts = Array.from({ length: 10 }, (_, n) => `prompt ${n}`);
    const send = (text) => box.ok('send', 'a', text, '--id', text, '--wait');
    const receipts = await Promise.all(texts.map(send));
    const turn = { state: 'completed', error: null };
    expect(receipts).toMatchObject(texts.map((text) => ({ state: 'sent', evidence: 'transcript', reply: `ECHO ${text}`, turn })));
    expect(await send(texts[0])).toEqual(receipts[0]);

    const inOrder = (await box.ok('receipts', 'a')).map(({ id }) => id);
    expect(await box.arrivals()).toMatchObject(inOrder.map((prompt, n) => ({ prompt, history: inOrder.slice(0, n) })));
    const said = (await box.ok('log', 'a')).filter(({ role }) => role !== 'system').map(({ text }) => text);
    expect(said).toEqual(inOrder.flatMap((text) => [text, `ECHO ${text}`]));
    expect(await box.status('a')).toMatchObject({ state: 'idle', conversationId: expect.any(String) });
    await box.shows('a', `ECHO ${inOrder.at(-1)}`);
  });

  test('long, multi-line, CJK and command-like prompts arrive whole, as text', async () => {
    const { box, session } = await start();
    const image = box.write(join(box.project, 'shot.png'), PNG);
    const longLine = 'word '.repeat(20_000).trim();
    if (scripting.longestLine) {
      const refusal = { state: 'not-sent', reason: 'unsupported', detail: expect.stringContaining(`${scripting.longestLine}`) };
      expect(await box.exits(3, 'send', 'a', '-', '--wait', { stdin: longLine })).toMatchObject(refusal);
    }
    const exact = [
      'one\n\n\n\n  two\nthree',
      '日本語のテスト、中文，한국어 🙂 👩‍👩‍👧 ❤️',
      longLine.slice(0, scripting.longestLine).trim(),
      Array.from({ length: 2500 }, (_, n) => `line ${n} of a long file, with 漢字 in it`).join('\n'),
      `"quoted" 'single' $HOME \`id\` ~root #{pane_id} %1 \\n \\033 ; kill-server ;`,
    ];
    const commandLike = [
      ...['!touch ran', '!touch ran\nmore', scripting.newConversation, '/exit', ' /quit now', '/etc/hosts is wrong', '/nonsense'],
      ...[
        'exit',
        ':q',
        'Up',
        'C-c',
        '?',
        '# note',
        'ends in \\',
        'see :smi',
        'see @nob',
        'see $sk',
        '-x',
        image,
        'a\tb',
        'same',
        'same',
      ],
    ];
    for (const text of [...exact, ...commandLike]) {
      const receipt = await box.ok('send', 'a', '-', '--wait', { stdin: text });
      expect(receipt, text.slice(0, 40)).toMatchObject({ state: 'sent', turn: { state: 'completed' } });
    }
    const arrivals = await box.arrivals();
    expect(arrivals.slice(0, exact.length).map(({ prompt }) => prompt.trim())).toEqual(exact);
    // Apart from a tool's own wrapper, white space, and the word joiner that keeps a tool which trims from seeing a command.
    const bare = (text) => text.replace(/<\/?pasted_content[^>]*>|^\u2060|\s/g, '');
    expect(arrivals.slice(exact.length).map(({ prompt }) => bare(prompt))).toEqual(commandLike.map(bare));
    expect(arrivals.at(-1).history).toHaveLength(arrivals.length - 1);
    expect(box.find(box.project, 'ran')).toEqual([]);
    expect((await box.status('a')).pid).toBe(session.pid);
  });

  test("a person's draft is never submitted or lost, and a prompt of theirs is no receipt of ours", async () => {
    const { box } = await start();
    await box.type('a', 'my half-typed draft');
    const { id } = await box.ok('send', 'a', 'ours');
    const receipt = (await box.json('wait', 'a', '--send', id, '--timeout', '12')).value;
    expect(['sent null', 'queued draft']).toContain(`${receipt.state} ${receipt.reason}`);
    await box.shows('a', 'my half-typed draft');
    expect(await box.prompts()).toEqual(receipt.state === 'sent' ? ['ours'] : []);

    await box.press('a', 'Enter');
    await expect
      .poll(async () => (await box.prompts()).map((prompt) => prompt.trim()).sort())
      .toEqual(['my half-typed draft', 'ours']);
    expect((await outcome(box, { id })).reply).toBe('ECHO ours');
  });

  test('an image reaches the model, attached or by its path, or is refused', async () => {
    const { box } = await start();
    const { value } = await box.json('send', 'a', 'what is this', '--image', box.write(join(box.root, 'my shot'), PNG), '--wait');
    if (tool.lacks.images)
      return expect(value).toMatchObject({ state: 'not-sent', reason: 'unsupported', detail: tool.lacks.images });
    expect(value).toMatchObject({ state: 'sent', turn: { state: 'completed' } });
    const [{ prompt, images }, ...more] = await box.arrivals();
    expect(prompt).toContain('what is this');
    expect(images === 1 || /\/images\/\w+\.png/.test(prompt)).toBe(true);
    expect(more).toEqual([]);
  });

  test('--steer goes into the running turn, ahead of the queue, or is refused', async () => {
    const { box } = await start();
    await box.ok('send', 'a', 'SLOW 8');
    await box.reaches('a', 'working');
    await box.ok('send', 'a', 'queued');
    const { value } = await box.json('send', 'a', 'go left', '--steer', '--wait');
    if (tool.lacks.steer)
      expect(value).toMatchObject({ state: 'not-sent', reason: 'steer-unsupported', detail: tool.lacks.steer });
    else expect(value).toMatchObject({ state: 'sent', reply: 'ECHO go left' });
    await box.ok('wait', 'a');
    expect((await box.prompts()).map((prompt) => prompt.trim())).toEqual([
      'SLOW 8',
      ...(tool.lacks.steer ? [] : ['go left']),
      'queued',
    ]);
  });

  test('an interrupt, ours or in the pane, and an API error each end their turn, and the next prompt arrives alone', async () => {
    const { box } = await start();
    const interrupts = [() => box.ok('interrupt', 'a'), () => box.press('a', ...scripting.interruptKeys)];
    for (const [n, interrupt] of interrupts.entries()) {
      const slow = await box.ok('send', 'a', `SLOW 12${n}`);
      await expect.poll(box.prompts).toHaveLength(n + 1);
      await box.reaches('a', 'working');
      // A turn that has shown nothing yet may be handed back instead, which each tool's own tests cover.
      await box.exits(124, 'wait', 'a', '--timeout', '1.5');
      await interrupt();
      expect(await outcome(box, slow)).toMatchObject({ state: 'sent', turn: { state: 'interrupted' } });
    }
    expect(await box.exits(7, 'send', 'a', 'FAIL 400', '--wait')).toMatchObject({
      state: 'sent',
      turn: { state: 'failed', error: expect.any(String) },
    });
    expect((await box.ok('send', 'a', 'again', '--wait')).reply).toBe('ECHO again');
    expect((await box.prompts()).map((prompt) => prompt.trim())).toEqual(['SLOW 120', 'SLOW 121', 'FAIL 400', 'again']);
  });

  test('send --model switches and then sends, for good, or is refused with nothing sent', async () => {
    const [first, second] = scripting.models;
    const { box } = await start('--model', first);
    const { value } = await box.json('send', 'a', 'switched', '--model', second, '--wait');
    if (tool.lacks['switch-model']) {
      expect(value).toMatchObject({ state: 'not-sent', reason: 'unsupported', detail: tool.lacks['switch-model'] });
      return expect(await box.prompts()).toEqual([]);
    }
    await box.ask('a', 'still');
    const model = expect.stringContaining(second.split('/').at(-1));
    expect(await box.arrivals()).toMatchObject([{ model }, { model }]);
    expect((await box.status('a')).model).toBe(second);
    await box.ok('send', 'a', scripting.newConversation, '--command', '--wait');
    await box.ok('send', 'a', 'in a new one', '--model', second, '--wait');
    expect((await box.arrivals()).at(-1)).toMatchObject({ model, history: [] });
  });
});
