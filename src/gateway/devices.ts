// Who may come in from outside: one-time codes, and the credentials that they are traded for. Both are stored hashed.
import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { SignalboxError } from '../protocol/errors.js';
import type { Device } from '../protocol/types.js';
import type { Store } from '../store/store.js';
import { Attempts } from './attempts.js';

export const DEVICES_SCHEMA = `
  CREATE TABLE devices (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    -- For a host: which of its pairings this is. A browser has none.
    peer TEXT UNIQUE,
    token_hash TEXT NOT NULL UNIQUE,
    paired_at INTEGER NOT NULL,
    seen_at INTEGER NOT NULL
  ) STRICT;
  CREATE TABLE invitations (code_hash TEXT PRIMARY KEY, expires_at INTEGER NOT NULL) STRICT;`;

const INVITATION_MS = 10 * 60_000;
/** Noting every request would cost each a write to the disk. */
const SEEN_WITHIN_MS = 60_000;

type Row = { id: string; name: string; peer: string | null; paired_at: number; seen_at: number };

const hashOf = (secret: string) => createHash('sha256').update(secret).digest('hex');

export class Devices {
  private readonly connections = new Set<{ id: string; cut(): void }>();
  /** Apart, so that a revoked device that keeps trying does not bar its own pairing. */
  private readonly failed = { codes: new Attempts(), tokens: new Attempts() };

  /** `ownToken` is the one in the home, which is the user's own and no device's. */
  constructor(
    private readonly store: Store,
    private readonly ownToken: string,
  ) {}

  invite(): { code: string; expiresAt: string } {
    const [code, expiresAt] = [randomBytes(16).toString('base64url'), Date.now() + INVITATION_MS];
    this.store.run('DELETE FROM invitations WHERE expires_at <= ?', Date.now());
    this.store.run('INSERT INTO invitations VALUES (?, ?)', hashOf(code), expiresAt);
    return { code, expiresAt: new Date(expiresAt).toISOString() };
  }

  private holderOf(token: string): Row | undefined {
    return this.store.get<Row>('SELECT * FROM devices WHERE token_hash = ?', hashOf(token));
  }

  /** Spends a code for a device that holds a good token already, so that the code is left to nobody else. */
  keep(code: string, token: string): { deviceId: string; token: string } | undefined {
    const row = this.holderOf(token);
    if (row) this.store.run('DELETE FROM invitations WHERE code_hash = ?', hashOf(code));
    return row && { deviceId: row.id, token };
  }

  /** Trades a code for a credential, which takes the place of that peer's last one. */
  redeem(code: string, name: string, peer: string | null, from: string): { deviceId: string; token: string } {
    this.failed.codes.check(from);
    const [deviceId, token, now] = [randomBytes(5).toString('hex'), randomBytes(32).toString('base64url'), Date.now()];
    const earlier = this.store.get<Row>('SELECT id FROM devices WHERE peer = ?', peer);
    this.store.transaction(() => {
      if (!this.store.run('DELETE FROM invitations WHERE code_hash = ? AND expires_at > ?', hashOf(code), now)) {
        const hint = 'A link works once, for 10 minutes. Make another with `signalbox pair` on that host.';
        this.failed.codes.fail(from, new SignalboxError('unauthorized', 'The pairing link is used, expired or wrong.', hint));
      }
      const shown = name.replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}]/gu, '').trim() || 'unnamed';
      this.store.run('DELETE FROM devices WHERE peer = ?', peer);
      this.store.run('INSERT INTO devices VALUES (?, ?, ?, ?, ?, ?)', deviceId, shown, peer, hashOf(token), now, now);
    });
    if (earlier) this.cut(earlier.id);
    return { deviceId, token };
  }

  /** The device's id, or undefined for the home's own token. A right token always passes, so nobody can lock a device out. */
  authenticate(token: string, from: string): string | undefined {
    if (timingSafeEqual(Buffer.from(hashOf(token)), Buffer.from(hashOf(this.ownToken)))) return undefined;
    const row = this.holderOf(token);
    const hint =
      'Pair with a link from `signalbox pair`, or send the file `token` in the Signalbox home as "Authorization: Bearer …".';
    if (!row)
      return this.failed.tokens.fail(from, new SignalboxError('unauthorized', 'The token is missing, wrong or revoked.', hint));
    try {
      if (Date.now() - row.seen_at > SEEN_WITHIN_MS)
        this.store.run('UPDATE devices SET seen_at = ? WHERE id = ?', Date.now(), row.id);
    } catch {
      // A full disk must not keep out the person who comes to free it.
    }
    return row.id;
  }

  /** Until `gone` aborts, revoking the device calls `cut`. */
  attach(id: string | undefined, cut: () => void, gone: AbortSignal): void {
    if (id === undefined) return;
    const connection = { id, cut };
    this.connections.add(connection);
    gone.addEventListener('abort', () => this.connections.delete(connection));
  }

  private cut(id: string): void {
    for (const connection of this.connections) if (connection.id === id) connection.cut();
  }

  list(currentId?: string): Device[] {
    const connected = new Set([...this.connections].map(({ id }) => id));
    return this.store.all<Row>('SELECT * FROM devices ORDER BY paired_at').map(({ id, name, peer, paired_at, seen_at }) => ({
      ...{ id, name, kind: peer === null ? 'browser' : 'host', connected: connected.has(id), current: id === currentId },
      pairedAt: new Date(paired_at).toISOString(),
      lastSeenAt: new Date(connected.has(id) ? Date.now() : seen_at).toISOString(),
    }));
  }

  /** Unused links go too, since the device could have made one. One that revokes itself is left a moment for the answer. */
  revoke(idOrName: string, currentId?: string): Device {
    const [device, ...others] = this.list(currentId).filter(({ id, name }) => id === idOrName || name === idOrName);
    if (!device || others.length) {
      const message = `${device ? 'More than one device' : 'No device'} is "${idOrName}".`;
      throw new SignalboxError('device-not-found', message, 'Give an id from `signalbox device ls`.');
    }
    this.store.transaction(() => {
      this.store.run('DELETE FROM devices WHERE id = ?', device.id);
      if (!device.current) this.store.run('DELETE FROM invitations');
    });
    if (device.current) setImmediate(() => this.cut(device.id));
    else this.cut(device.id);
    return { ...device, connected: false };
  }
}
