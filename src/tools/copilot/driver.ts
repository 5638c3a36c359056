// Follows one launch of Copilot. Prompts go through our extension; only commands and menus take keys.
import { basename } from 'node:path';
import { SignalboxError } from '../../protocol/errors.js';
import { bracketed, KEY } from '../../terminal/keys.js';
import type { Screen } from '../../terminal/screen.js';
import { watchFiles } from '../files.js';
import type { Answer, Driver, Handover, Launch, Observation, Prompt, Seat } from '../tool.js';
import { resultOf } from './forms.js';
import {
  type Method,
  mailboxOf,
  newCallId,
  post,
  type Reply,
  readOpened,
  readReply,
  readStatus,
  type Status,
  settle,
} from './mailbox.js';
import { type Reading, readScreen } from './screen.js';
import { judge } from './state.js';

const CALL_DEADLINE_MS = 10_000;
/** After /new the tool shows an empty composer, and is still in the old conversation, for a moment. */
const COMMAND_SETTLE_MS = 1000;

const squeeze = (text: string) => text.replace(/\s/g, '');

export class CopilotDriver implements Driver {
  private readonly mailbox: string;
  private conversation = '';
  private status: Status | undefined;
  private reading: Reading | undefined;
  private observation: Observation | undefined;
  private changedAt = 0;
  private readonly unwatch: (() => void) | undefined;

  constructor(
    launch: Launch,
    private readonly seat: Seat,
  ) {
    this.mailbox = mailboxOf(launch.dir);
    this.unwatch = seat.pane && watchFiles(this.mailbox, (name) => /^opened$|\.(status|reply)$/.test(name), seat.changed);
  }

  opened(): { id: string; began: boolean }[] {
    return readOpened(this.mailbox);
  }

  observe(screen: Screen, ready: boolean): Observation {
    this.conversation = this.opened().at(-1)?.id ?? '';
    const [status, reading, now] = [readStatus(this.mailbox, this.conversation), readScreen(screen), Date.now()];
    const requests = (of: Status | undefined) => (of ? of.permissions.length + of.forms.length : 0);
    if (this.reading?.composer || requests(status) < requests(this.status)) this.changedAt = now;
    [this.status, this.reading] = [status, reading];
    this.observation = judge({ status, reading, changedAt: this.changedAt, ready, now });
    return this.observation;
  }

  private async call<Result>(method: Method, params = {}, id = newCallId(this.conversation)): Promise<Reply<Result>> {
    post(this.mailbox, id, method, params);
    await this.seat.until(() => readReply(this.mailbox, id) !== undefined, CALL_DEADLINE_MS);
    return settle(this.mailbox, id);
  }

  private async require<Result>(method: Method, params = {}): Promise<Result> {
    const reply = await this.call<Result>(method, params);
    if (reply.kind === 'done') return reply.result;
    throw new SignalboxError('not-confirmed', reply.why, 'Try again, or attach.');
  }

  prepare({ text, command, steer, images }: Prompt, discard: boolean): Handover {
    if (command) return this.prepareCommand(text, discard);
    const messageId = newCallId(this.conversation);
    const attachments = images.map((path) => ({ type: 'file', path, displayName: basename(path) }));
    const deliver = async () => {
      const { kind } = await this.call('send', { prompt: text, attachments, mode: steer ? 'immediate' : 'enqueue' }, messageId);
      return ({ done: 'taken', refused: 'refused', failed: 'unknown' } as const)[kind];
    };
    // No fallback: the composer would run "!", and put a long paste in a file.
    return { kind: 'api', messageId, deliver };
  }

  private prepareCommand(text: string, discard: boolean): Handover {
    if (!text.startsWith('/')) return { kind: 'refuse', reason: 'unsupported', detail: 'A command must begin with "/".' };
    const draft = this.reading?.composer?.draft;
    if (draft && !discard) return { kind: 'refuse', reason: 'draft', detail: 'A command is typed, and would join the draft.' };
    // The space keeps Enter from completing the name to another command's.
    const keys = (draft ? KEY.ctrl('c') : '') + bracketed(`${text.trimEnd()} `);
    return { kind: 'paste', keys, submit: KEY.enter, typed: { settleMs: COMMAND_SETTLE_MS } };
  }

  shows({ text, command }: Prompt): boolean {
    const [shown, wanted] = [squeeze(this.reading?.composer?.draft ?? ''), squeeze(text)];
    return shown === wanted || (command && shown.startsWith(wanted) && /^[[<].*[\]>]$/.test(shown.slice(wanted.length)));
  }

  async lookUp(messageId: string): Promise<'present' | 'absent'> {
    return settle(this.mailbox, messageId).kind === 'refused' ? 'absent' : 'present';
  }

  async switchModel(model: string): Promise<void> {
    // The tool takes any name, and a blank one crashes its screen.
    if (!/^\S+$/.test(model)) throw new Error(`"${model}" is not the id of a model.`);
    if (this.status?.turn) throw new Error('The model cannot change during a turn.');
    // With a provider of the user's own, the list is empty.
    const { list } = await this.require<{ list: { id: string }[] }>('models');
    const ids = list.map(({ id }) => id);
    if (ids.length && model !== 'auto' && !ids.includes(model)) throw new Error(`The models are ${ids.join(', ')}.`);
    const { status, message } = await this.require<{ status?: string; message?: string }>('switchModel', { modelId: model });
    if (status !== 'applied' && status !== 'unchanged') throw new Error(message ?? `The tool answered "${status}".`);
  }

  async answer(answer: Answer): Promise<void> {
    const form = this.status?.forms.find(({ requestId }) => requestId === this.observation?.dialog?.identity);
    if (form) {
      const params = { requestId: form.requestId, result: resultOf(form, answer) };
      const { success } = await this.require<{ success: boolean }>('answer', params);
      if (!success) throw new SignalboxError('stale-dialog', 'The dialog was answered in the pane just now.');
      return;
    }
    // A digit chooses without Enter. The number of a "No" would only open a field for a reason.
    const chosen = answer.kind === 'option' && answer.option.decision !== 'deny' ? answer.option.id : undefined;
    if (chosen && chosen.length > 1)
      throw new SignalboxError('invalid-answer', 'That option has no key.', 'Attach, and choose it.');
    await this.seat.pane?.type(chosen ?? KEY.escape);
  }

  async interrupt(): Promise<void> {
    if (this.status?.shown && (this.status.turn || this.status.agents)) await this.require('interrupt');
    else if (this.observation?.dialog) await this.answer({ kind: 'dismiss' });
  }

  dispose(): void {
    this.unwatch?.();
  }
}
