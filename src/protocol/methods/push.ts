// Being told when a session waits, finishes or dies.
import * as z from 'zod';
import { done, method } from '../schema.js';
import type { TurnState } from './receipt.js';
import type { Verification } from './verification.js';

export const NOTICE_KINDS = ['waiting', 'finished', 'died'] as const;

/** The payload of a Web Push message, the body of a JSON webhook, and a command's input. */
export interface Notice {
  /** The same in every retry. */
  id: string;
  kind: (typeof NOTICE_KINDS)[number];
  at: string;
  /** One line in English, such as "fix needs you". */
  title: string;
  /** The start of the dialog, of the reply or error, or of the tool's last line. It may be empty. */
  text: string;
  /** What to call the session: its label, or else its address without the parts that go without saying. */
  name: string;
  address: string;
  sessionId: string;
  /** Its page in the web app, where `publicUrl` is set. */
  url: string | null;
  /** With `waiting`. */
  dialogId: string | null;
  /** With `finished`, if the turn was a send's. */
  turn: TurnState | null;
  /** With `finished`, if that send was to be verified. */
  verification: Verification['state'] | null;
  /** With `died`. */
  exitCode: number | null;
}

const SECURE = /^(https:\/\/|http:\/\/(127\.0\.0\.1|localhost|\[::1\])[:/])/;
const endpoint = z.url().max(4096).regex(SECURE, 'must be an https URL');
const bytes = (count: number) =>
  z.string().regex(new RegExp(`^[\\w-]{${Math.ceil((count * 4) / 3)}}=*$`), `must be ${count} bytes in base64url`);

const trial = z.object({ sink: z.string(), error: z.string().nullable() }).describe('Trial');
export type Trial = z.infer<typeof trial>;

const manages = { needs: 'hosts' } as const;

export const pushMethods = {
  'push.key': method(
    "This daemon's VAPID public key in base64url: a subscription's `applicationServerKey`",
    {},
    z.object({ publicKey: z.string() }).describe('PushKey'),
  ),
  'push.subscribe': method(
    'Push every notice to a browser, until its device is revoked. Takes the JSON of a `PushSubscription`',
    { endpoint, keys: z.object({ p256dh: bytes(65), auth: bytes(16) }), expirationTime: z.number().nullish() },
    done,
    manages,
  ),
  'push.unsubscribe': method('Forget a subscription', { endpoint }, done, manages),
  'notifications.test': method('Send a trial notice, once, to every webhook, command and browser', {}, z.array(trial)),
};
