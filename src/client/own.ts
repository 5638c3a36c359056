import { asSignalboxError } from '../protocol/errors.js';
import type { Environment } from '../protocol/home.js';
import type { Target } from '../protocol/keys.js';
import type { Client } from './client.js';

/** For a caller that will send and then wait: if the daemon would refuse the wait, nothing should be sent. */
export async function refuseOwnSession(client: Client, env: Environment, target: Target): Promise<void> {
  if (!env.SIGNALBOX_SESSION) return;
  await client.call('chat.wait', { ...target, timeoutMs: 1 }).catch((error) => {
    if (asSignalboxError(error).code === 'self-wait') throw error;
  });
}
