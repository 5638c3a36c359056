// The stored pairings: for each name, which machine it is and how to reach it.
import { createHmac } from 'node:crypto';
import type { LinkKind } from '../protocol/types.js';
import type { Store } from '../store/store.js';

export const HOSTS_SCHEMA = 'CREATE TABLE hosts (name TEXT PRIMARY KEY, pairing TEXT NOT NULL) STRICT;';

/** `to` is a URL, an ssh destination or a command. */
export interface Way {
  kind: LinkKind;
  to: string;
}

export interface Pairing extends Way {
  name: string;
  label: string;
  fingerprint: string;
  revision: string;
  /** Absent where the command that reaches the host is the proof. */
  token?: string | undefined;
}

/** It follows from the machine, so it outlasts a new credential. It takes our secret, so no host can aim at another's. */
export const revisionOf = (fingerprint: string, secret: string) =>
  createHmac('sha256', secret).update(fingerprint).digest('hex').slice(0, 10);

export class Pairings {
  constructor(private readonly store: Store) {}

  all(): Pairing[] {
    return this.store.all<{ pairing: string }>('SELECT pairing FROM hosts ORDER BY name').map((row) => JSON.parse(row.pairing));
  }

  save(pairing: Pairing): void {
    this.store.run('REPLACE INTO hosts VALUES (?, ?)', pairing.name, JSON.stringify(pairing));
  }

  delete(name: string): void {
    this.store.run('DELETE FROM hosts WHERE name = ?', name);
  }
}
