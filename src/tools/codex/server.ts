// What a launch's app server says of its threads, and what they ask a person. Each connection learns it all afresh.
import { isAsk, type Request } from './asks.js';
import { type Incoming, Rpc } from './rpc.js';

export type Activity = 'idle' | 'active' | 'waiting' | 'unknown';

export interface Thread {
  id: string;
  activity: Activity;
  changedAt: number;
  /** A person's conversation, with a transcript: not a subagent, a side conversation or the making of a title. */
  own: boolean;
  /** We saw it begin. */
  started: boolean;
  /** The rollout that it writes to. */
  path?: string | null | undefined;
}

interface Status {
  type?: string;
  activeFlags?: string[];
}

interface Described {
  id: string;
  status?: Status;
  ephemeral?: boolean;
  path?: string | null;
  parentThreadId?: string | null;
}

interface Turn {
  id: string;
  status?: string;
}

function activityOf({ type, activeFlags }: Status = {}): Activity {
  if (type === 'active') return activeFlags?.length ? 'waiting' : 'active';
  // After a failed turn the status is an error, and the thread takes prompts.
  return type === 'idle' || type === 'systemError' ? 'idle' : 'unknown';
}

const ignore = () => undefined;

export class AppServer {
  state: 'connecting' | 'open' | 'closed' = 'connecting';
  readonly threads = new Map<string, Thread>();
  /** Oldest first. */
  requests: Request[] = [];
  /** Settles once `state` has left `connecting`. */
  readonly settled: Promise<void>;
  readonly rpc: Rpc;
  private readonly subscriptions = new Map<string, Promise<unknown>>();

  constructor(
    socket: string,
    private readonly changed: () => void,
  ) {
    this.rpc = new Rpc({ onMessage: (message) => this.onMessage(message), onClose: () => this.onClose() });
    this.settled = this.connect(socket).catch(() => this.rpc.close());
  }

  private async connect(socket: string): Promise<void> {
    await this.rpc.open(socket);
    await this.refresh();
    await Promise.all(this.subscriptions.values());
    // Open requests are replayed just after a subscription's reply, so they are here after one more round trip.
    if (this.subscriptions.size) await this.refresh();
    if (this.state === 'connecting') this.state = 'open';
    this.changed();
  }

  async refresh(): Promise<void> {
    const { data } = await this.rpc.call<{ data: string[] }>('thread/loaded/list', {});
    await Promise.all(data.map((id) => this.read(id)));
  }

  async latestTurn(threadId: string): Promise<Turn | undefined> {
    return (await this.rpc.call<{ data: Turn[] }>('thread/turns/list', { threadId, limit: 1, itemsView: 'notLoaded' })).data[0];
  }

  /** Statuses that were announced while the read was under way are newer than its reply. */
  private async read(threadId: string): Promise<void> {
    const before = this.threads.get(threadId);
    const reply = await this.rpc.call<{ thread: Described }>('thread/read', { threadId }).catch(ignore);
    const now = this.threads.get(threadId);
    if (reply) this.note(reply.thread, now && now !== before ? { activity: now.activity } : {});
  }

  private note({ id, status, ephemeral, parentThreadId, path }: Described, known: Partial<Thread>): void {
    this.update(id, { activity: activityOf(status), own: !ephemeral && !parentThreadId, path, ...known });
  }

  private update(id: string, change: Partial<Thread>): void {
    const before = this.threads.get(id) ?? { id, activity: 'unknown', changedAt: 0, own: false, started: false };
    const thread = { ...before, ...change };
    if (thread.activity !== before.activity) thread.changedAt = Date.now();
    this.threads.set(id, thread);
    if (thread.activity === 'waiting') this.subscribe(id);
    else this.unsubscribe(id);
    this.changed();
  }

  /** Only a subscriber is sent a thread's requests. It is also sent every token, so we stay no longer than the dialog. */
  private subscribe(threadId: string): void {
    if (this.subscriptions.has(threadId)) return;
    const subscribed = this.rpc.call('thread/resume', { threadId, excludeTurns: true });
    this.subscriptions.set(
      threadId,
      subscribed.catch(() => this.subscriptions.delete(threadId)),
    );
  }

  private unsubscribe(threadId: string): void {
    this.requests = this.requests.filter((request) => request.threadId !== threadId);
    if (this.subscriptions.delete(threadId)) this.rpc.call('thread/unsubscribe', { threadId }).catch(ignore);
  }

  private onMessage({ id, method, params }: Incoming): void {
    const threadId = String(params.threadId);
    if (id !== undefined) {
      if (!isAsk(method) || this.requests.some((known) => known.id === id)) return;
      this.requests.push({ id, method, threadId, params });
      this.changed();
    } else if (method === 'serverRequest/resolved') {
      this.requests = this.requests.filter((request) => request.id !== params.requestId);
      this.update(threadId, { changedAt: Date.now() });
    } else if (method === 'thread/started' && params.thread) {
      this.note(params.thread as Described, { started: true });
    } else if (method === 'thread/status/changed') {
      const isNew = !this.threads.has(threadId);
      this.update(threadId, { activity: activityOf(params.status as Status) });
      if (isNew) void this.read(threadId);
    } else if (method === 'thread/closed') {
      this.unsubscribe(threadId);
      this.threads.delete(threadId);
      this.changed();
    }
  }

  private onClose(): void {
    this.state = 'closed';
    this.changed();
  }
}
