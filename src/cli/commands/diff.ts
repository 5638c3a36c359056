import type { ChangedFile, Diff } from '../../protocol/methods/worktrees.js';
import { type Command, outcome } from '../command.js';
import { type Colour, type Style, table } from '../style.js';

const OMITTED = { binary: 'binary', 'too-large': 'too large to compare', truncated: 'its patch is cut short' };
const SIGNS: Record<string, Colour> = { '+': 'green', '-': 'red', '@': 'cyan' };

function patchText({ patch }: ChangedFile, style: Style): string {
  const [header = '', ...hunks] = patch.split(/(?<=\n)(?=@@ )/);
  const paint = (line: string) => (SIGNS[line.charAt(0)] ? style[SIGNS[line.charAt(0)] as Colour](line) : line);
  return header.replace(/[^\n]+/g, style.bold) + hunks.join('').replace(/[^\n]+/g, paint);
}

const statRow = ({ status, path, oldPath, additions, deletions, omitted }: ChangedFile, style: Style) => [
  style.dim(status),
  oldPath === null ? path : `${oldPath} → ${path}`,
  additions === null ? style.dim(OMITTED[omitted ?? 'binary']) : `${style.green(`+${additions}`)} ${style.red(`-${deletions}`)}`,
];

function summary({ totals: { files, additions, deletions }, base, files: listed }: Diff): string {
  const against = [base.branch, base.commit && `(${base.commit.slice(0, 8)})`].filter(Boolean).join(' ') || 'an empty repository';
  if (!files) return `No changes against ${against}.`;
  const rest = files > listed.length ? ` The first ${listed.length} are shown.` : '';
  return `${files} file${files === 1 ? '' : 's'} changed against ${against}: +${additions} -${deletions}.${rest}`;
}

export const diff: Command<[string, string[]], { stat?: boolean }> = {
  usage: 'diff <key> [paths...]',
  summary: "Show a session's work against its base, untracked files included",
  options: [['--stat', 'list the files, without their patches']],
  examples: ['diff fix', 'diff fix --stat', 'diff fix src/login.ts'],
  run: async ({ client, target }, [key, paths], { stat }) =>
    outcome(await client.call('worktrees.diff', { ...target(key), paths }), {
      text: ({ files }, style) =>
        stat
          ? table(files.map((file) => statRow(file, style)))
          : files
              .map((file) => patchText(file, style))
              .join('')
              .slice(0, -1),
      note: (value) => {
        const partial = value.files.flatMap(({ path, omitted }) => (omitted && !stat ? `${path}: ${OMITTED[omitted]}.` : []));
        return [...partial, summary(value)].join('\n');
      },
    }),
};
