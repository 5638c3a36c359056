// Sends each call to the host that owns what it names, and to no other.
import { randomUUID } from 'node:crypto';
import { asSignalboxError, SignalboxError } from '../protocol/errors.js';
import { LOCAL_HOST } from '../protocol/keys.js';
import type { Method, Params, Result } from '../protocol/methods.js';
import type { Deletion, HistoryPage, Session } from '../protocol/types.js';
import type { Request } from '../protocol/wire.js';
import type { Hosts } from './hosts.js';
import type { Remote } from './remote.js';
import { callAcrossCuts } from './repeat.js';
import { Survey } from './survey.js';
import { Terminals } from './terminals.js';

/** A ref goes only to the machine that listed it. A conversation's bare id may be read, since the caller names the host now. */
function requireFence({ method, revision }: Request, { pairing }: Remote): void {
  if (revision === pairing.revision || (revision === undefined && method !== 'history.delete')) return;
  const why = revision ? `${pairing.name} has been paired to another machine since` : 'it does not say which machine listed it';
  throw new SignalboxError(
    'stale-ref',
    `The ref is refused: ${why}. Nothing was sent.`,
    `List it again with \`signalbox history ls --host ${pairing.name}\`.`,
  );
}

export class Router {
  /** For each listing under way, what has been deleted since it began, as `HOST ID`. */
  private readonly listings = new Set<Set<string>>();
  private readonly terminals = new Terminals();

  constructor(private readonly hosts: Hosts) {}

  async route(request: Request): Promise<unknown> {
    const { method, host = LOCAL_HOST } = request;
    if (method === 'events.subscribe') return request.here(request.params);
    if (/^(sessions\.(list|survey)|history\.(list|search))$/.test(method)) return this.list(request);
    const result = await this.answer(request);
    if (method === 'history.delete') this.bury(host, (result as Result<'history.delete'>).conversationId);
    if (method === 'sessions.delete') this.bury(host, (result as Deletion).id, ...(result as Deletion).deleted);
    return result;
  }

  private bury(host: string, ...ids: string[]): void {
    for (const deleted of this.listings) for (const id of ids) deleted.add(`${host} ${id}`);
  }

  /** A host may have answered before a delete that has returned by the time the slowest host does. */
  private async list(request: Request): Promise<unknown> {
    const deleted = new Set<string>();
    this.listings.add(deleted);
    const result = await this.answer(request).finally(() => this.listings.delete(deleted));
    if (!deleted.size) return result;
    const living = (sessions: Session[]) => sessions.filter(({ host, id }) => !deleted.has(`${host} ${id}`));
    if (Array.isArray(result)) return living(result);
    const page = result as HistoryPage | Result<'sessions.survey'>;
    if ('sessions' in page) return { ...page, sessions: living(page.sessions) };
    return { ...page, rows: page.rows.filter(({ host, conversationId }) => !deleted.has(`${host} ${conversationId}`)) };
  }

  private answer(request: Request): Promise<unknown> {
    const { method, params, host, here } = request;
    if (host !== undefined && host !== LOCAL_HOST) return this.forward(request, this.hosts.find(host));
    const remotes = host ? [] : this.hosts.all();
    return (remotes.length > 0 && this.span(method, params, remotes, here)) || here(params);
  }

  private span(method: Method, params: object, remotes: Remote[], here: Request['here']): Promise<unknown> | undefined {
    const survey = new Survey(remotes, here);
    if (method === 'sessions.survey') return survey.sessions(params);
    if (method === 'history.list' || method === 'history.search') return survey.page(method, params);
    if (method === 'history.usage') return survey.usage(params);
    if (method === 'history.index') return survey.index(params);
    if (method !== 'sessions.list') return undefined;
    const asSurvey = async (given: object) => ({ sessions: await here(given), hostErrors: [] });
    return new Survey(remotes, asSurvey).sessions(params).then(({ sessions }) => sessions);
  }

  private forward(request: Request, remote: Remote): Promise<unknown> {
    const { method, params, connection } = request;
    if ('ref' in params) requireFence(request, remote);
    if (method.startsWith('terminal.') && 'terminalId' in params) return this.terminals.forward(request, remote);
    if (method !== 'chat.send') return callAcrossCuts(remote, method, params, connection.signal);
    const { id = randomUUID() } = params as Params<'chat.send'>;
    return callAcrossCuts(remote, method, { ...params, id }, connection.signal).catch((error) => {
      throw asSignalboxError(error).about(id);
    });
  }
}
