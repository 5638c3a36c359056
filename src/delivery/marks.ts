// A mark tells one screen from another, and can be stored without its text.
import { createHash } from 'node:crypto';
import type { Session } from '../sessions/session.js';

export const screenMark = ({ screenSize, screenText }: Session) =>
  `${screenSize} ${createHash('sha256').update(screenText).digest('base64').slice(0, 16)}`;

/** Whether the tool drew something. A resize changes the text with no act of the tool's. */
export const differs = (mark: string, other: string) => mark !== other && mark.split(' ')[0] === other.split(' ')[0];
