export interface PatchLine {
  kind: 'hunk' | 'added' | 'removed' | 'same';
  /** In the new file, or for a removed line in the old. */
  number?: number;
  /** With its sign, so that colour is not all that tells it. */
  text: string;
}

/** The lines of one file's patch, from its first hunk. Pure. */
export function linesOf(patch: string): PatchLine[] {
  const lines = patch.replace(/\n$/, '').split('\n');
  const start = lines.findIndex((line) => line.startsWith('@@'));
  let [before, after] = [0, 0];
  return lines.slice(start < 0 ? lines.length : start).map((text): PatchLine => {
    if (text[0] === '+') return { kind: 'added', number: after++, text };
    if (text[0] === '-') return { kind: 'removed', number: before++, text };
    if (text[0] === ' ') {
      before++;
      return { kind: 'same', number: after++, text };
    }
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    return { kind: 'hunk', text };
  });
}
