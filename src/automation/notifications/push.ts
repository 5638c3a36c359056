// Web Push: this daemon's key, the browsers that have subscribed, and the encrypted message to one.
import { createHash, ECDH } from 'node:crypto';
import { SignalboxError } from '../../protocol/errors.js';
import { NOTICE_KINDS } from '../../protocol/methods/push.js';
import type { Store } from '../../store/store.js';
import { post, type Sink } from './sink.js';

export const PUSH_SCHEMA = `
  CREATE TABLE push_key (only INTEGER PRIMARY KEY CHECK (only = 1), publicKey TEXT NOT NULL, privateKey TEXT NOT NULL) STRICT;
  CREATE TABLE push_subscriptions (
    endpoint TEXT PRIMARY KEY,
    p256dh TEXT NOT NULL,
    auth TEXT NOT NULL,
    -- Null for the home's own token.
    device_id TEXT REFERENCES devices (id) ON DELETE CASCADE
  ) STRICT;`;

/** A browser has one subscription at a time, so a device's older ones are dead. The home's own token may serve a few browsers. */
const KEPT_FOR_EACH_DEVICE = 8;
/** How long a push service keeps a message for a phone that is off. */
const TTL_SECONDS = 3600;
/** VAPID wants a contact, and Apple's service is known to refuse one on localhost. */
const NO_CONTACT = 'mailto:signalbox@example.com';

type Subscription = { endpoint: string; p256dh: string; auth: string };
type KeyPair = { publicKey: string; privateKey: string };

const digest = (text: string, length: number) => createHash('sha256').update(text).digest('hex').slice(0, length);
const library = () => import('web-push');

export class Push {
  constructor(private readonly store: Store) {}

  async keys(): Promise<KeyPair> {
    const stored = this.store.get<KeyPair>('SELECT publicKey, privateKey FROM push_key');
    if (stored) return stored;
    const { publicKey, privateKey } = (await library()).generateVAPIDKeys();
    this.store.run('INSERT OR IGNORE INTO push_key VALUES (1, ?, ?)', publicKey, privateKey);
    return this.keys();
  }

  subscribe({ endpoint, p256dh, auth }: Subscription, deviceId: string | null): void {
    try {
      ECDH.convertKey(p256dh, 'prime256v1', 'base64url');
    } catch {
      throw new SignalboxError('invalid-params', 'push.subscribe: keys.p256dh is no P-256 public key.');
    }
    this.store.transaction(() => {
      const row = [endpoint, p256dh.replace(/=+$/, ''), auth.replace(/=+$/, ''), deviceId];
      this.store.run('INSERT OR REPLACE INTO push_subscriptions VALUES (?, ?, ?, ?)', ...row);
      const older = 'SELECT rowid FROM push_subscriptions WHERE device_id IS ? ORDER BY rowid DESC LIMIT -1 OFFSET ?';
      this.store.run(`DELETE FROM push_subscriptions WHERE rowid IN (${older})`, deviceId, KEPT_FOR_EACH_DEVICE);
    });
  }

  unsubscribe(endpoint: string): void {
    this.store.run('DELETE FROM push_subscriptions WHERE endpoint = ?', endpoint);
  }

  sinks(): Sink[] {
    return this.store.all<Subscription>('SELECT endpoint, p256dh, auth FROM push_subscriptions').map(({ endpoint, ...keys }) => ({
      name: `push ${new URL(endpoint).hostname} ${digest(endpoint, 8)}`,
      kinds: NOTICE_KINDS,
      send: async (notice, signal) => {
        const { headers, body } = (await library()).generateRequestDetails({ endpoint, keys }, JSON.stringify(notice), {
          vapidDetails: { subject: NO_CONTACT, ...(await this.keys()) },
          TTL: TTL_SECONDS,
          urgency: notice.kind === 'finished' ? 'normal' : 'high',
          // A phone that was off gets only the latest of each session.
          topic: digest(notice.sessionId, 32),
        });
        const failure = await post(endpoint, { headers, body }, signal);
        if (failure?.status === 404 || failure?.status === 410) this.unsubscribe(endpoint);
        return failure;
      },
    }));
  }
}
