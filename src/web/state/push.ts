// This browser's Web Push subscription, and the daemon's copy of it.
import type { Client } from '../../client/client.js';

type Call = Client['call'];

export const canPush = () => 'PushManager' in window && 'Notification' in window && 'serviceWorker' in navigator;

export const currentSubscription = async () =>
  (canPush() && (await (await navigator.serviceWorker.getRegistration())?.pushManager.getSubscription())) || null;

function tell(call: Call, subscription: PushSubscription) {
  const { p256dh = '', auth = '' } = subscription.toJSON().keys ?? {};
  return call('push.subscribe', { endpoint: subscription.endpoint, keys: { p256dh, auth } });
}

export async function unsubscribe(call: Call): Promise<void> {
  const subscription = await currentSubscription();
  if (!subscription) return;
  await call('push.unsubscribe', { endpoint: subscription.endpoint });
  await subscription.unsubscribe();
}

/** It must be called straight from a tap: only then may a page ask for the permission. */
export async function subscribe(call: Call): Promise<void> {
  if ((await Notification.requestPermission()) !== 'granted') return;
  const [{ publicKey }, { pushManager }] = await Promise.all([call('push.key'), navigator.serviceWorker.ready]);
  const subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: publicKey });
  await tell(call, subscription).catch(async (error) => {
    await subscription.unsubscribe();
    throw error;
  });
}

/** A browser may replace its subscription, and the daemon forgets it with the pairing, so each start of the app tells it again. */
export async function renewSubscription(call: Call): Promise<void> {
  const subscription = await currentSubscription();
  if (subscription) await tell(call, subscription);
}
