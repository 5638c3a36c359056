// What the commands that delete conversations say, before and after.
import type { Client } from '../client/client.js';
import { LOCAL_HOST } from '../protocol/keys.js';
import type { Erasure } from '../protocol/types.js';

export const labelOf = async (client: Client, host: string) =>
  host === LOCAL_HOST ? 'this machine' : (await client.call('hosts.get', { name: host })).label;

export const erasedOn = (mode: Erasure['mode'], machine: string) =>
  mode === 'trash' ? `deleted from ${machine}, into its Trash` : `deleted from ${machine} for good`;

export const erasedHow = (mode: Erasure['mode'] | undefined) => (mode === 'trash' ? 'moved to the Trash' : 'deleted for good');

export const stayedNotes = (stayed: Erasure['stayed'] = []) =>
  stayed.map(({ path, why }) => `Some of its text stays in ${path}: ${why}.`);
