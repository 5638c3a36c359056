import { expect, test } from 'vitest';
import { parseConfig } from './config.js';

const TEXT = 'port = 0\n\n[agents.Reviewer]\ntool = "claude"\nrole = """\nReview.\nmodel = never édit.\n"""\n';
const parse = (text) => parseConfig(Buffer.from(text), 'config.toml');

test('a file reads the same however it was saved', () => {
  const expected = parse(TEXT);
  expect([...expected.agents.keys()]).toEqual(['main', 'reviewer']);
  const crlf = `\ufeff${TEXT.replaceAll('\n', '\r\n')}`;
  for (const saved of [crlf, TEXT.trim(), Buffer.from(crlf, 'utf16le'), Buffer.from(crlf, 'utf16le').swap16()])
    expect(parse(saved)).toEqual(expected);
});

test.each([
  [`${TEXT}model = 5`, 'config.toml:9: agents.Reviewer.model: '],
  [`${TEXT}cwd = "open`, 'config.toml:9: agents.Reviewer.cwd: '],
  [`${TEXT}env = { "A B" = "x" }`, 'config.toml:9: agents.Reviewer.env.A B: '],
  [`${TEXT}[agents.reviewer]`, 'config.toml:9: agents.reviewer: Agent ids ignore letter case'],
  ['\n[agents."a b"]', 'config.toml:2: agents.a b: '],
  ['# x\nagents.ops.tool = "cluade"', 'config.toml:2: agents.ops.tool: There is no tool "cluade". Did you mean claude?'],
  ['port = 70000', 'config.toml:1: port: '],
  ['\n\n[agent.ops]', 'config.toml:3: agent: unknown key; did you mean agents?'],
  ['[notify.a]\ncomand = ["x"]', 'config.toml:2: notify.a.comand: unknown key; did you mean command?'],
  ['[prices.a]\ninput = 1\noutput = 1\ncacheread = 1', 'prices.a.cacheread: unknown key; did you mean cacheRead?'],
  [Buffer.from(TEXT, 'latin1'), 'config.toml:7: not valid UTF-8'],
])('mistake %# is named by file, line and key', (text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test('an error never quotes a value, which may be a key', () => {
  expect(() => parse('[agents.a.env]\nKEY = s3cret')).toThrow(
    expect.objectContaining({ message: expect.not.stringContaining('s3cret') }),
  );
});
