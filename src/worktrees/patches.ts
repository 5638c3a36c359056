// Reads the output of `git diff -z --raw --numstat --patch` into files, each with a patch of bounded size. Pure.
import type { ChangedFile, Diff } from '../protocol/methods/worktrees.js';

/** In characters, but for `files`. A page shows this much at once without trouble, and it fits one message many times over. */
export const LIMITS = { files: 3000, patch: 256 * 1024, allPatches: 4 * 1024 * 1024 };

const STATUSES: Record<string, ChangedFile['status']> = { A: 'added', D: 'deleted', R: 'renamed' };

/** Every line of a file has a sign before it, so only a header starts like this. A change of type has its header twice. */
function splitPatches(text: string): string[] {
  const patches: string[] = [];
  for (const patch of text.split(/(?<=\n)(?=diff --git )/)) {
    const again = patches.at(-1)?.startsWith(patch.slice(0, patch.indexOf('\n') + 1));
    patches.push(again ? patches.pop() + patch : patch);
  }
  return patches;
}

/** `cut` says that the output was not read to its end. */
export function parseDiff(output: string, cut: boolean, limits = LIMITS): Pick<Diff, 'files' | 'totals'> {
  let position = 0;
  const field = () => {
    const from = position;
    position = output.indexOf('\0', from) + 1 || output.length;
    return output.slice(from, position - 1);
  };
  const entries = [];
  while (output[position] === ':') {
    const status = STATUSES[field().split(' ')[4]?.[0] ?? ''] ?? 'modified';
    const oldPath = status === 'renamed' ? field() : null;
    entries.push({ path: field(), oldPath, status });
  }
  const counted = entries.map((entry) => {
    const [additions = null, deletions = null] = field()
      .split('\t', 2)
      .map((count) => (count === '-' ? null : Number(count)));
    if (entry.oldPath !== null) for (const _name of ['old', 'new']) field();
    return { ...entry, additions, deletions };
  });

  const patches = splitPatches(output.slice(position + 1));
  let room = limits.allPatches;
  const files = counted.slice(0, limits.files).map((file, index): ChangedFile => {
    const whole = patches[index] ?? '';
    const patch = whole.slice(0, whole.slice(0, Math.min(limits.patch, room)).lastIndexOf('\n') + 1);
    room -= patch.length;
    const truncated = patch !== whole || (cut && index >= patches.length - 1);
    return { ...file, patch, omitted: file.additions === null ? 'binary' : truncated ? 'truncated' : null };
  });
  const sum = (of: 'additions' | 'deletions') => counted.reduce((total, file) => total + (file[of] ?? 0), 0);
  return { files, totals: { files: counted.length, additions: sum('additions'), deletions: sum('deletions') } };
}
