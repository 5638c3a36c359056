// Makes a program's output, or a model's, into text that may be a prompt. Pure.
import { stripVTControlCharacters } from 'node:util';

/** Without colours or other controls. Of a line that was drawn over, as a progress bar is, the last state stays. */
export const plainText = (raw: string) =>
  stripVTControlCharacters(raw.toWellFormed())
    .split('\n')
    .map((line) => line.split('\r').findLast(Boolean) ?? '')
    .join('\n')
    .replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f\uFEFF]/g, '')
    .trimEnd();

/** Keeps the start and the end of a text of any length, as it arrives. */
export class Excerpt {
  private head = '';
  private tail = '';
  private length = 0;

  /** In UTF-16 units. */
  constructor(private readonly limits: { head: number; tail: number }) {}

  add(text: string): this {
    const room = this.limits.head - this.head.length;
    this.head += text.slice(0, room);
    this.tail = (this.tail + text.slice(room)).slice(-this.limits.tail);
    this.length += text.length;
    return this;
  }

  get text(): string {
    const missing = this.length - this.head.length - this.tail.length;
    if (!missing) return plainText(this.head + this.tail);
    return `${plainText(this.head)}\n[${missing} characters left out]\n${plainText(this.tail)}`;
  }
}
