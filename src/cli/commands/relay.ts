import { SignalboxError } from '../../protocol/errors.js';
import { addressOf, LOCAL_HOST, resolveKey, resolveTarget } from '../../protocol/keys.js';
import type { Params } from '../../protocol/methods.js';
import { shellWord } from '../../protocol/text.js';
import type { Receipt, Relay } from '../../protocol/types.js';
import { type Command, type Context, type Outcome, outcome } from '../command.js';
import { age, table } from '../style.js';
import { paintState } from '../views.js';

/** The two addresses of a relay. `--agent` and `--host` hold for its target too, unless that names its own. */
export function endsOf({ target, scope, env }: Context, source: string, replyTo: string) {
  const from = resolveTarget(target(source));
  const to = resolveTarget({ host: scope.host, ...resolveKey(replyTo, scope.agentId ?? env.SIGNALBOX_AGENT) });
  return { from: addressOf(from.key, from.host), to: addressOf(to.key, to.host) };
}

/** The target of a schedule's replies, as the schedule's own host names it. */
export function seenFromSource({ from, to }: { from: string; to: string }): string {
  const [source, target] = [resolveTarget({ key: from }), resolveTarget({ key: to })];
  if (source.host === LOCAL_HOST) return to;
  if (source.host === target.host) return addressOf(target.key);
  const message = `A schedule lives on ${source.host}, and from here can relay only to a session there.`;
  throw new SignalboxError('usage', message, `Make it on ${source.host} itself, if that is paired with the other host.`);
}

/** A timeout ends the waiting, not the send, so its receipt is still the result. */
export async function sendRelayed(
  { client, terminal }: Context,
  params: Params<'relays.create'> & { id: string },
  timeoutMs: number | undefined,
): Promise<{ receipt: Receipt; relay: Relay | undefined }> {
  const { id, from } = params;
  terminal.onInterrupt = `The send goes on. See \`signalbox relay ls\`, under ${shellWord(id)}.`;
  terminal.progress('sending…');
  return client.call('relays.create', params, { timeoutMs }).catch(async (error) => {
    const { host } = resolveTarget({ key: from });
    const receipt = error.code === 'timeout' && (await client.call('chat.receipt', { id, host }).catch(() => undefined));
    if (!receipt) throw error.about?.(id) ?? error;
    return { receipt, relay: (await client.call('relays.list')).find((relay) => relay.id === id) };
  });
}

/** A receipt's outcome, with its relay in the JSON and in a last line. */
export function withRelay(sent: Outcome, relay: Relay | undefined): Outcome {
  if (!relay) return sent;
  const line = ({ state, to, detail }: Relay) =>
    `Relay to ${to}: ${state === 'waiting' ? 'when the turn ends' : state}. ${detail ?? ''}`.trim();
  return outcome<Receipt & { relay: Relay }>(
    { ...(sent.value as Receipt), relay },
    {
      exit: sent.exit,
      text: sent.text,
      note: (value, style) => [sent.note?.(value, style), line(value.relay)].filter(Boolean).join('\n'),
    },
  );
}

export const relayLs: Command = {
  usage: 'relay ls',
  summary: 'List the open relays, and the latest others',
  examples: ['relay ls --json'],
  run: async ({ client, scope: { host } }) =>
    outcome(await client.call('relays.list', { host }), {
      note: (list) => (list.length ? '' : 'No relays. Make one with: signalbox send A "your prompt" --reply-to B'),
      text(list, style) {
        const rows = list.map(({ id, createdAt, from, to, state, detail }) => [
          id,
          age(createdAt),
          from,
          to,
          paintState(state, style),
          detail ?? '',
        ]);
        return rows.length ? table([['ID', 'AGE', 'FROM', 'TO', 'STATE', 'DETAIL'].map(style.dim), ...rows]) : '';
      },
    }),
};

export const relayRm: Command<[string]> = {
  usage: 'relay rm <id>',
  summary: 'Cancel a relay; the turn that it waits for goes on',
  examples: ['relay rm review-42'],
  run: async ({ client, scope: { host } }, [id]) =>
    outcome(await client.call('relays.delete', { id, host }), { text: ({ to, state }) => `The relay to ${to}: ${state}` }),
};
