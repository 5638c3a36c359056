// The handlers of what a live view asks for.
import type { Delivery } from '../delivery/delivery.js';
import { Sends } from '../delivery/sends.js';
import type { HandlersOf } from '../gateway/calls.js';
import type { viewMethods } from '../protocol/methods/views.js';
import { excerptOf } from '../sessions/excerpts.js';
import type { Sessions } from '../sessions/sessions.js';
import type { Store } from '../store/store.js';
import { pathOf, TOOLS } from '../tools/index.js';
import type { Env } from '../tools/tool.js';

/** Enough to tell one send from another. A full queue of whole prompts could be a gigabyte. */
const PREVIEW_UNITS = 2000;

export function viewHandlers(
  { sessions, delivery }: { sessions: Sessions; delivery: Delivery },
  store: Store,
  env: Env,
): HandlersOf<typeof viewMethods> {
  const sends = new Sends(store);
  return {
    'chat.read': ({ key, ...request }, { connection }) => excerptOf(sessions.find(key), request, connection.signal),
    'chat.open': ({ key }) => {
      const { id } = sessions.find(key);
      return (['followed', 'delivering', 'queued'] as const)
        .flatMap((phase) => sends.inPhase(id, phase))
        .map((send) => ({
          receipt: delivery.describe(send),
          text: sends.text(send.id).slice(0, PREVIEW_UNITS).toWellFormed(),
          images: send.images.length,
        }));
    },
    'tools.list': () =>
      TOOLS.map((tool) => ({
        name: tool.name,
        installed: Boolean(pathOf(tool, env)),
        conversations: Boolean(tool.conversations),
        takes: [...tool.takes],
      })),
  };
}
