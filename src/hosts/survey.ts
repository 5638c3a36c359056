// The calls that span hosts: each host is asked at once, and none is waited for past a deadline.
import { asSignalboxError, SignalboxError } from '../protocol/errors.js';
import { PAGE_ROWS } from '../protocol/methods/history.js';
import type { Method, Params, Result } from '../protocol/methods.js';
import type { HistoryPage } from '../protocol/types.js';
import type { Request } from '../protocol/wire.js';
import { mergeIndexes, mergePages, mergeUsage } from './merge.js';
import { unreachable } from './mirror.js';
import type { Remote } from './remote.js';

/** `history` allows for an index that waits a moment to catch up. `down` is all that a host known to be down gets, to show that it is back. */
const DEADLINE_MS = { sessions: 2000, history: 4000, down: 300 };
const FOREVER_MS = 2 ** 31 - 1;

/** A link that is being opened goes on being opened after the deadline. */
function askWithin<M extends Method>(remote: Remote, method: M, params: object, deadlineMs: number): Promise<Result<M>> {
  const { label, error } = remote.describe();
  const late = new AbortController();
  const timers: NodeJS.Timeout[] = [];
  return new Promise<Result<M>>((resolve, reject) => {
    const giveUp = (why: SignalboxError) => {
      reject(why);
      late.abort();
    };
    timers.push(setTimeout(() => giveUp(new SignalboxError('timeout', `${label} did not answer in time.`)), deadlineMs));
    const stillDown = () => error && remote.describe().error && giveUp(new SignalboxError(error.code, error.message, error.hint));
    if (error) timers.push(setTimeout(stillDown, DEADLINE_MS.down));
    remote.ask(method, params, late.signal).then(resolve, reject);
  }).finally(() => timers.forEach(clearTimeout));
}

export class Survey {
  constructor(
    private readonly remotes: Remote[],
    private readonly here: Request['here'],
  ) {}

  /** A fault of this host's own is the whole call's, as it is with no other host. */
  private async gather<M extends Method>(method: M, params: object, deadlineMs: number) {
    const asked = Promise.allSettled(this.remotes.map((remote) => askWithin(remote, method, params, deadlineMs)));
    const answers = [(await this.here(params)) as Result<M>];
    const failed: Remote[] = [];
    const hostErrors: HistoryPage['hostErrors'] = [];
    for (const [n, outcome] of (await asked).entries()) {
      const remote = this.remotes[n] as Remote;
      if (outcome.status === 'fulfilled') answers.push(outcome.value);
      else {
        failed.push(remote);
        hostErrors.push({ host: remote.pairing.name, error: asSignalboxError(outcome.reason).toJSON() });
      }
    }
    return { answers, failed, hostErrors };
  }

  async sessions(params: Params<'sessions.survey'>): Promise<Result<'sessions.survey'>> {
    const { answers, failed, hostErrors } = await this.gather('sessions.survey', params, DEADLINE_MS.sessions);
    const lastSeen = failed
      .flatMap(({ mirror }) => mirror.sessions)
      .filter(({ agentId }) => (params.agentId ?? agentId) === agentId)
      .map((session) => unreachable(session, new Date().toISOString()));
    return { sessions: [...answers.flatMap(({ sessions }) => sessions), ...lastSeen], hostErrors };
  }

  async page(
    method: 'history.list' | 'history.search',
    params: Params<'history.list'> & { order?: 'best' | 'newest' },
  ): Promise<HistoryPage> {
    const { offset = 0, limit = PAGE_ROWS.usual, order = method === 'history.search' ? 'best' : 'newest' } = params;
    const whole = { ...params, offset: 0, limit: Math.min(offset + limit, PAGE_ROWS.most) };
    const { answers, hostErrors } = await this.gather(method, whole, DEADLINE_MS.history);
    return { ...mergePages(answers, order, { offset, limit }), hostErrors };
  }

  async usage(params: Params<'history.usage'>): Promise<Result<'history.usage'>> {
    const { by = 'day', timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone } = params;
    const { answers, hostErrors } = await this.gather('history.usage', { ...params, timeZone }, DEADLINE_MS.history);
    return { ...mergeUsage(answers, by === 'day'), hostErrors };
  }

  async index(params: Params<'history.index'>): Promise<Result<'history.index'>> {
    const deadlineMs = Math.min((params.timeoutMs ?? FOREVER_MS) + DEADLINE_MS.history, FOREVER_MS);
    const { answers, hostErrors } = await this.gather('history.index', params, deadlineMs);
    return { ...mergeIndexes(answers), hostErrors };
  }
}
