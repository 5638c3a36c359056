import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cleanText } from '../protocol/text.js';
import { checkPattern, judge } from './patterns.js';
import { Excerpt } from './plain.js';

const answer = (rule, action) => judge({ allow: [], deny: [], stopOn: [], ...rule }, action, '/project')?.answer;
const run = (command, cwd?) => ({ kind: 'command', command, cwd });
const edit = (path) => ({ kind: 'edit', path });

test.each([
  ['npm test*', 'npm test'],
  ['npm test*', ' npm  test -- --grep "a; b" '],
  ['npm test*', "npm test '$(x)' --reporter=dot"],
  ['ls *', 'ls'],
  ['git diff *', 'git diff main..topic'],
  ["git commit -m 'a b'", 'git commit -m "a b"'],
  ['cat ../*', 'cat ../notes'],
])('%s allows %s', (pattern, command) => {
  expect(answer({ allow: [pattern] }, run(command))).toBe('allow');
});

test.each([
  ...[
    '; rm -rf x',
    ' && x',
    ' || x',
    ' | sh',
    ' & x',
    '\nrm x',
    '\rrm x',
    ' $(x)',
    ' `x`',
    ' "$(x)"',
    ' "`x`"',
    ' $HOME',
    ' "!!"',
  ],
  ...[
    ' > f',
    ' 2>&1',
    ' < f',
    ' <(x)',
    ' (x)',
    ' {a,b}',
    ' *',
    ' ?',
    ' [a]',
    ' ~',
    ' # x',
    ' \\; x',
    " 'a",
    ' "a\\"; x; "',
    " $'\\x3b'",
  ],
  ...[' =x', '\u00a0x', " '\u202e'", " 'a\\'; x; '"],
])('no pattern allows "npm test" followed by %j', (rest) => {
  expect(answer({ allow: ['npm test*', '*'] }, run(`npm test${rest}`))).toBeUndefined();
});

test.each([
  ['*', 'CI=1 npm test'],
  ['*', '"npm" test'],
  ['*', '(npm test)'],
  ['*', ''],
  ['npm test', 'npm test x'],
  ['npm run a b', 'npm run "a b"'],
  ['npm test*', 'xnpm test'],
  ['a*a', 'a'],
  ["find . -name '*.ts'", 'find . -name x -delete -name y.ts'],
  ['./scripts/*', './scripts/../../bin/rm x'],
  ['cp * out/*', 'cp -t../x a out/b'],
  ['edit:*', 'edit:x'],
])('%s does not allow %j', (pattern, command) => {
  expect(answer({ allow: [pattern] }, run(command))).toBeUndefined();
});

test('what is allowed is, to a real shell, that one command with the words that the pattern saw', () => {
  const plain = fc.constantFrom(' ', ' ', 'a', 'x=1', '-', "''", '"b c"', "';'", '"\'"', "'\"'", "'$(echo X)'", '"#"', 'é');
  const odd = fc.constantFrom(...';&|()<>$`\\\'"\n\t#*?{}[]~!=', '$(echo X)', ';echo X');
  const rests = fc.sample(fc.string({ unit: fc.oneof({ weight: 5, arbitrary: plain }, odd), maxLength: 8 }), 3000);
  const allowed = rests.filter((rest) => answer({ allow: ['show *'] }, run(`show ${rest}`)));
  expect(allowed.length).toBeGreaterThan(500);
  expect(allowed.length).toBeLessThan(2500);
  const script = `show() { for w; do printf '%s\\0' "$w"; done; echo; }\n${allowed.map((rest) => `show ${rest}\n`).join('')}`;
  for (const shell of ['/bin/sh', '/bin/bash']) {
    const calls = execFileSync(shell, { input: script, env: {}, cwd: '/', encoding: 'utf8' }).split('\n').slice(0, -1);
    expect(calls).toHaveLength(allowed.length);
    for (const [n, call] of calls.entries()) {
      const words = call
        .split('\0')
        .slice(0, -1)
        .map((word) => `'${word.replaceAll("'", `'"'"'`)}'`);
      expect(answer({ allow: [['show', ...words].join(' ')] }, run(`show ${allowed[n]}`)), allowed[n]).toBe('allow');
    }
  }
});

test('deny beats allow, however the command is quoted or wrapped', () => {
  const disguised = (word) => fc.constantFrom(word, `'${word}'`, `"${word}"`, `${word[0]}''${word.slice(1)}`, word.toUpperCase());
  const wrapper = fc.constantFrom('', 'env ', 'sudo -u x ', '/usr/bin/', 'command ', 'xargs ');
  const property = fc.property(
    wrapper,
    disguised('git'),
    disguised('push'),
    fc.constantFrom('', ' -f', '  x'),
    (before, a, b, after) => {
      expect(answer({ allow: ['*'], deny: ['git push *'] }, run(`${before}${a} ${b}${after}`))).not.toBe('allow');
    },
  );
  fc.assert(property, { numRuns: 300 });
  const rule = { allow: ['*'], deny: ['rm *', 'git push', 'cat /etc/*'] };
  const commands = ['rm -rf x', "sh -c 'rm x'", 'ls; rm x', 'git push -f', 'env cat /etc/x', 'cat form x'];
  expect(commands.map((command) => answer(rule, run(command)))).toEqual([
    'deny',
    undefined,
    undefined,
    undefined,
    undefined,
    'allow',
  ]);
});

test('a stop pattern is found anywhere in a request, also in one that is not understood', () => {
  const rule = { allow: ['*', 'edit:*'], deny: ['git *'], stopOn: ['git push*', 'edit:deploy/*'] };
  const actions = [run('git push'), run('x && git  "push" -f'), edit('/project/deploy/a'), edit('/project/a'), run('git pull')];
  expect(actions.map((action) => answer(rule, action))).toEqual(['stop', 'stop', 'stop', 'allow', 'deny']);
  expect(judge(rule, undefined, '/project', 'Run $(git push)?')?.answer).toBe('stop');
  expect(judge(rule, undefined, '/project', 'ls')).toBeUndefined();
});

test.each([
  ['edit:src/*', edit('/project/src/a/b.ts'), 'allow'],
  ['edit:./*.md', edit('/project/a.md'), 'allow'],
  ['edit:.github/*', edit('/project/.github/ci.yml'), 'allow'],
  ['edit:/other/*', edit('/other/a'), 'allow'],
  ['tool:mcp__docs__*', { kind: 'tool', name: 'mcp__docs__find' }, 'allow'],
  ['*', run('ls', '/project/sub'), 'allow'],
  ['*', run('ls', '/project-2'), undefined],
  ['*', edit('/project/a'), undefined],
  ['read:*', edit('/project/a'), undefined],
  ['edit:*', edit('/project-2/a'), undefined],
  ['edit:*', edit('/project/.git/hooks/pre-commit'), undefined],
  ['edit:.github/*', edit('/project/.github/.env'), undefined],
])('%s on %j gives %s', (pattern, action, expected) => {
  expect(answer({ allow: [pattern] }, action)).toBe(expected);
});

test.each(['npm test; ls', 'a | b', 'X=1 a', "a 'b", 'edit:', ' '])('the pattern %j is refused', (pattern) => {
  expect(() => checkPattern(pattern)).toThrow('could match no request');
});

test('any output, in any pieces, becomes a bounded text that may be a prompt', () => {
  const unit = fc.oneof(
    fc.constantFrom('\r', '\n', '\x1b[31m', '\x1b', '\0', '\x9b', '\ud83d', '😀'),
    fc.string({ unit: 'binary' }),
  );
  const property = fc.property(fc.array(fc.string({ unit })), (pieces) => {
    const excerpt = () => new Excerpt({ head: 20, tail: 30 });
    const { text } = pieces.reduce((so, piece) => so.add(piece), excerpt());
    expect(text).toBe(excerpt().add(pieces.join('')).text);
    expect(cleanText(`x${text}`)).toBe(`x${text}`);
    expect(text.length).toBeLessThan(85);
  });
  fc.assert(property);
});
