// A synthetic Claude Code history with known totals; 2,000 conversations are about 1 GB.
// As in real ones, most bytes are tool output, a reply is several rows that repeat its usage, and a fork repeats its parent.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export function writeCorpus(configDir: string, conversations: number) {
  let state = 1;
  const random = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  const below = (limit: number) => Math.floor(random() * limit);
  const many = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index));
  const hex = (length: number) => many(length, () => below(16).toString(16)).join('');
  const uuid = () => [8, 4, 4, 4, 12].map(hex).join('-');

  const syllable = () => `${'bcdfghklmnprstv'[below(15)]}${'aeiou'[below(5)]}`;
  const vocabulary = many(30_000, () => many(1 + below(4), syllable).join(''));
  // A word's frequency falls with its rank, as in prose.
  const words = (count: number) => many(count, () => vocabulary[Math.floor(vocabulary.length ** random()) - 1]).join(' ');
  const source = many(40_000, (line) => `${line}\t  const ${words(1)} = "${words(6)}";`).join('\n');
  const excerpt = (length: number, start = below(source.length - length)) => source.slice(start, start + length);

  const expected = { bytes: 0, tokens: { input: 0, output: 0, cacheWrite: 0, cacheRead: 0 }, needles: new Map<string, string>() };

  function reply(...blocks: object[]): object[] {
    const tokens = { input: 1 + below(50), output: 1 + below(900), cacheWrite: below(4000), cacheRead: below(90_000) };
    for (const kind of ['input', 'output', 'cacheWrite', 'cacheRead'] as const) expected.tokens[kind] += tokens[kind];
    const usage = {
      ...{ input_tokens: tokens.input, output_tokens: tokens.output },
      ...{ cache_creation_input_tokens: tokens.cacheWrite, cache_read_input_tokens: tokens.cacheRead },
    };
    const [requestId, id, model] = [`req_${hex(24)}`, `msg_${hex(24)}`, 'claude-sonnet-4-5-20250929'];
    return blocks.map((block) => ({
      type: 'assistant',
      requestId,
      message: { id, type: 'message', role: 'assistant', model, content: [block], usage },
    }));
  }

  function command(): object[] {
    const [id, stdout] = [`toolu_${hex(24)}`, excerpt(Math.floor(200 * 100 ** random()))];
    const content = [{ type: 'tool_result', tool_use_id: id, content: stdout }];
    const call = { type: 'tool_use', id, name: 'Bash', input: { command: `grep -rn ${words(1)} src` } };
    return [
      ...reply({ type: 'text', text: words(20) }, call),
      { type: 'user', message: { role: 'user', content }, toolUseResult: { stdout, stderr: '' } },
    ];
  }

  const turn = (needle: string) => [
    { type: 'user', message: { role: 'user', content: `${words(5 + below(60))} ${needle}`.trim() } },
    { type: 'attachment', attachment: { type: 'environment', text: excerpt(3000) } },
    ...many(below(8), command).flat(),
    ...reply({ type: 'text', text: words(40 + below(200)) }),
  ];

  let last: { cwd: string; rows: { uuid: string }[] } = { cwd: '', rows: [] };
  for (let index = 0; index < conversations; index++) {
    const [sessionId, needle] = [uuid(), index % 100 ? '' : `needle${hex(10)}`];
    if (needle) expected.needles.set(needle, sessionId);
    const { cwd, rows } = index % 20 === 19 ? last : { cwd: `/home/dev/project-${below(40)}`, rows: [] };
    for (const [n, row] of many(Math.ceil(40 ** random()), () => turn(needle))
      .flat()
      .entries()) {
      const timestamp = new Date(Date.UTC(2026, 8, 1) + index * 600_000 + n * 500).toISOString();
      const whole = {
        parentUuid: rows.at(-1)?.uuid ?? null,
        isSidechain: false,
        ...row,
        uuid: uuid(),
        timestamp,
        cwd,
        version: '2.1.358',
      };
      rows.push(whole);
    }
    const text = rows.map((row) => `${JSON.stringify({ ...row, sessionId })}\n`).join('');
    const folder = join(configDir, 'projects', cwd.replaceAll('/', '-'));
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `${sessionId}.jsonl`), text);
    expected.bytes += Buffer.byteLength(text);
    last = { cwd, rows };
  }
  return expected;
}
