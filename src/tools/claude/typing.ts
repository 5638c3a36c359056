// The keys that make Claude Code take a prompt as text, whatever it looks like.
import { bracketed, KEY } from '../../terminal/keys.js';
import type { Handover, Paste, Prompt } from '../tool.js';
import type { Composer } from './screen.js';

/** A longer paste, or one with more than two line ends, is shown to the model as text that may not be the user's. */
const CHUNK_UNITS = 600;
/** Reading takes about a microsecond times the square of the number of chunks. Past this, one long paste is the lesser harm. */
const MAX_CHUNKS = 10_000;
const READ_MS_PER_SQUARE = 0.005;
/** Text that the composer would act on itself. Only a long paste gets past it. */
const INTERCEPTED = /^\s*(\/[^\s/]*(\s|$)|(exit|quit|:w?q!?)\s*$)/i;
/** A paste that ends in an image's name becomes an attachment, so a chunk ends inside every such name. */
const IN_IMAGE_NAME = /(?<=\.)(?=(?:png|jpe?g|gif|webp)\b)/i;
const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;
/** A slash command may take this long to open its dialog or begin its work. */
const COMMAND_SETTLE_MS = 300;

export function normalise(text: string): string {
  return text
    .replace(/<\/?pasted_content id="\w+">/g, ' ')
    .replace(/<\\(\/?pasted_content)/gi, '<$1')
    .replace(/\[Image #\d+\]/g, ' ')
    .replace(INVISIBLE, '')
    .normalize('NFC')
    .replace(/\s+/g, ' ')
    .trim();
}

export function chunksOf(text: string): string[] {
  const piece = new RegExp(`.{1,${CHUNK_UNITS / 2}}`, 'gsu');
  return text
    .split(IN_IMAGE_NAME)
    .flatMap((part) => part.match(/(?:[^\n\u2028\u2029]*[\n\u2028\u2029]){1,2}|[^\n\u2028\u2029]+/g) ?? [])
    .flatMap((part) => (part.length <= CHUNK_UNITS ? [part] : (part.match(piece) ?? [])));
}

/** Undefined for text that has to go as one long paste, which the composer shows as a placeholder. */
function plainChunks(text: string): string[] | undefined {
  if (INTERCEPTED.test(text.replace(INVISIBLE, ''))) return undefined;
  // The leading space keeps "!" from the shell. The trailing one keeps Enter from completing "\", ":smi" or "@fi".
  const guarded = `${text.replace(INVISIBLE, '').startsWith('!') ? ' ' : ''}${text.trimEnd()} `;
  const chunks = chunksOf(guarded);
  return chunks.length <= MAX_CHUNKS ? chunks : undefined;
}

function pasteOf(room: string, chunks: string[], staged: boolean): Paste {
  const keys = room + chunks.map(bracketed).join('');
  return staged ? { kind: 'paste', keys, submit: KEY.enter } : { kind: 'paste', keys: keys + KEY.enter };
}

/** The tool puts off an Enter that comes with a paste, and submits what is typed meanwhile. So where a person is, it comes apart. */
export function handoverOf(
  { text, command, steer, images }: Prompt,
  composer: Composer | undefined,
  discard: boolean,
  attended = false,
): Handover {
  // Ctrl-S sets a draft aside until the next submit. Ctrl-C clears the composer.
  const room = composer?.draft ? KEY.ctrl(discard ? 'c' : 's') : '';
  if (command) {
    if (!text.startsWith('/')) return { kind: 'refuse', reason: 'unsupported', detail: 'A command must begin with "/".' };
    return { ...pasteOf(room, chunksOf(`${text.trimEnd()} `), attended), typed: { settleMs: COMMAND_SETTLE_MS } };
  }
  const chunks = [...images, ...(plainChunks(text) ?? [`${text}\n\n\n`])];
  const readMs = chunks.length ** 2 * READ_MS_PER_SQUARE;
  // An Enter that follows an image or an invisible character at once is lost; one during a turn could meet a dialog.
  const staged = attended || steer || images.length > 0 || text.search(INVISIBLE) !== -1;
  return { ...pasteOf(room, chunks, staged), readMs };
}

export function shows({ text, images }: Prompt, composer: Composer | undefined): boolean {
  if (!composer) return false;
  const squeeze = (value: string) => normalise(value).replaceAll(' ', '');
  const [shown, wanted] = [squeeze(composer.draft), squeeze(text)];
  if (composer.scrolled) return shown !== '' && wanted.endsWith(shown);
  if ((composer.draft.match(/\[Image\s+#\d+\]/g)?.length ?? 0) < images.length) return false;
  return shown === wanted || (/^\[Pastedtext#\d+[^\]]*\]$/.test(shown) && !plainChunks(text));
}
