// Writes the parts of the docs that come from tables in the source. Each stands between two marks in its page.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { GROUPS } from '../src/cli/commands/index.js';
import { ERRORS } from '../src/protocol/errors.js';
import { methods } from '../src/protocol/methods.js';
import { TOOLS } from '../src/tools/index.js';
import type { Feature, Tool } from '../src/tools/tool.js';

const code = (text: string) => `\`${text}\``;
const table = (head: string[], rows: string[][]) =>
  [head, head.map(() => '---'), ...rows]
    .map((row) => `| ${row.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');

const methodRows = Object.entries(methods).map(([name, { summary, params, result }]) => {
  const own = Object.entries(params.shape).filter(([param]) => !['host', 'caller', 'ifId'].includes(param));
  const names = own.map(([param, schema]) => code(param + (schema.safeParse(undefined).success ? '?' : '')));
  return [
    code(name),
    names.join(' '),
    code('element' in result ? `${result.element.description}[]` : `${result.description}`),
    summary,
  ];
});

const commandTables = Object.entries(GROUPS).map(([heading, commands]) => {
  const rows = commands.map(({ usage, summary, options = [] }) => [
    code(usage),
    summary,
    options.map(([flags]) => code(flags)).join(' '),
  ]);
  return `### ${heading}\n\n${table(['Command', 'What it does', 'Flags'], rows)}`;
});

const errorRows = Object.entries(ERRORS).map(([name, [exit, meaning]]) => [code(name), `${exit}`, meaning]);

const FEATURES: Record<Feature, string> = {
  steer: '--steer',
  images: '--image',
  commands: '--command',
  'switch-model': 'send --model',
  fork: 'fork',
};
const yesNo = (holds: boolean) => (holds ? 'Yes' : 'No');
const toolRow = (name: string, cell: (tool: Tool) => string) => [name, ...TOOLS.map(cell)];
const toolRows = [
  toolRow('Tested release', ({ release }) => release?.version ?? ''),
  ...Object.entries(FEATURES).map(([feature, name]) => toolRow(code(name), ({ lacks }) => yesNo(!(feature in lacks)))),
  ...(['model', 'role', 'cwd'] as const).map((setting) =>
    toolRow(`A new ${code(`--${setting}`)} on resuming`, ({ resumesWith }) => yesNo(resumesWith.includes(setting))),
  ),
  toolRow("A fork needs its parent's transcript", ({ conversations }) =>
    conversations ? { copies: 'At first', refers: 'Always' }[conversations.fork] : '',
  ),
];
const refusals = TOOLS.flatMap(({ name, lacks }) =>
  Object.entries(lacks).map(([feature, why]) => [code(name), code(FEATURES[feature as Feature]), why]),
);

const PARTS: Record<string, string> = {
  methods: table(['Method', 'Parameters', 'Result', 'What it does'], methodRows),
  errors: table(['Code', 'Exit', 'Meaning'], errorRows),
  tools: table(['', ...TOOLS.map(({ name }) => `[${name}](tools/${name}.md)`)], toolRows),
  refusals: table(['Tool', 'Refuses', 'Why'], refusals),
  commands: commandTables.join('\n\n'),
};

export function referencePages(): [path: string, text: string][] {
  return ['docs/protocol.md', 'docs/cli.md', 'docs/tools.md'].map((path) => [
    path,
    readFileSync(path, 'utf8').replace(
      /(<!-- (\w+) -->\n).*?(<!-- end -->)/gs,
      (_all, open, name, close) => `${open}${PARTS[name]}\n${close}`,
    ),
  ]);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) for (const [path, text] of referencePages()) writeFileSync(path, text);
