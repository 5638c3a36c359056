// Reads a prompt and its images from the command line, stdin and files.
import { isUtf8 } from 'node:buffer';
import { closeSync, existsSync, openSync, readFileSync, readSync } from 'node:fs';
import { SignalboxError, systemCode } from '../protocol/errors.js';
import { cleanText, MAX_PROMPT_BYTES } from '../protocol/text.js';
import { MAX_IMAGE_BYTES } from '../protocol/wire.js';

function notUtf8(bytes: Buffer): SignalboxError {
  const again = Buffer.from(bytes.toString());
  const position = bytes.findIndex((byte, index) => byte !== again[index]);
  const message = `The prompt is not valid UTF-8, at byte ${position === -1 ? bytes.length : position + 1}.`;
  return new SignalboxError('invalid-prompt', message, 'Convert it first, as with `iconv -t UTF-8`.');
}

async function readStdin(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    size += chunk.length;
    // CRLF can shrink it by half at most, and an endless pipe must end somewhere.
    if (size > 2 * MAX_PROMPT_BYTES + 3) {
      throw new SignalboxError(
        'invalid-prompt',
        'The prompt is over the limit of 1 MB.',
        'Put the text in a file, and name the file instead.',
      );
    }
  }
  const bytes = Buffer.concat(chunks);
  if (!isUtf8(bytes)) throw notUtf8(bytes);
  return bytes.toString();
}

/** Node has already replaced an argument's bad bytes with U+FFFD. Linux still has the bytes. */
function checkArgument(text: string): string {
  if (!text.includes('\ufffd') || !existsSync('/proc/self/cmdline')) return text;
  const words = readFileSync('/proc/self/cmdline', 'latin1').split('\0');
  const bytes = words.map((word) => Buffer.from(word, 'latin1')).find((word) => word.toString() === text);
  if (bytes && !isUtf8(bytes)) throw notUtf8(bytes);
  return text;
}

export const readPrompt = async (argument: string) => cleanText(argument === '-' ? await readStdin() : checkArgument(argument));

/** It stops just past `most` bytes: a pipe or a device has no size to ask for, and may have no end. */
function readUpTo(path: string, most: number): Buffer {
  const [file, buffer] = [openSync(path, 'r'), Buffer.allocUnsafe(most + 1)];
  try {
    for (let size = 0; ; ) {
      const count = readSync(file, buffer, size, buffer.length - size, null);
      size += count;
      if (!count || size > most) return buffer.subarray(0, size);
    }
  } finally {
    closeSync(file);
  }
}

export function readImages(paths: string[] = []): { name: string; data: string }[] {
  let size = 0;
  return paths.map((path) => {
    try {
      const bytes = readUpTo(path, MAX_IMAGE_BYTES - size);
      size += bytes.length;
      if (size <= MAX_IMAGE_BYTES) return { name: path, data: bytes.toString('base64') };
    } catch (error) {
      const why = { ENOENT: 'does not exist', EISDIR: 'is a folder' }[systemCode(error) ?? ''] ?? 'cannot be read';
      throw new SignalboxError('invalid-image', `The image ${path} ${why}.`, 'Check its path.');
    }
    throw new SignalboxError('invalid-image', `With ${path}, the images are over 20 MB.`, 'Send smaller ones.');
  });
}
