// Approval rules: for a time, a session's permission dialogs are answered by pattern.
import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { SignalboxError } from '../protocol/errors.js';
import type { Rule } from '../protocol/methods/rule.js';
import type { Dialog } from '../protocol/types.js';
import type { Session } from '../sessions/session.js';
import type { Action } from '../tools/tool.js';
import type { Audit } from './audit.js';
import { type AutomationContext, RETRY_MS, wakeBy } from './context.js';
import { checkPattern, judge, type Verdict } from './patterns.js';
import { Table } from './table.js';

/** Where a path leads, also if its last parts do not exist yet. It throws for a link that leads nowhere. */
function realPath(path: string): string {
  return lstatSync(path, { throwIfNoEntry: false }) ? realpathSync.native(path) : join(realPath(dirname(path)), basename(path));
}

function verdictOn({ tool, record: { cwd } }: Session, rule: Rule, dialog: Dialog): Verdict | undefined {
  if (dialog.kind !== 'permission') return undefined;
  const place = (path: string) => {
    // Past a link, ".." leads one way for the system and another for a tool that tidies the path first.
    if (/^~|(^|\/)\.\.(\/|$)/.test(path)) throw new Error('The path is unclear.');
    return realPath(resolve(cwd, path));
  };
  try {
    const asked = dialog.request && tool.actionOf?.(dialog.request);
    let [action, alias] = [asked, undefined as Action | undefined];
    if (asked?.kind === 'command') action = { ...asked, cwd: place(asked.cwd ?? '.') };
    else if (asked && asked.kind !== 'tool') {
      [action, alias] = [
        { ...asked, path: place(asked.path) },
        { ...asked, path: resolve(place('.'), asked.path) },
      ];
      if (asked.searched && !existsSync(action.path)) throw new Error('The file is not known.');
    }
    const verdict = judge(rule, action, place('.'), dialog.text, alias);
    return verdict?.answer === 'allow' && !dialog.options.some(({ decision }) => decision === 'allow') ? undefined : verdict;
  } catch {
    return judge(rule, undefined, cwd, dialog.text);
  }
}

export class Approvals {
  /** By the id of the session. */
  private readonly table: Table<{ id: string; rule: Rule }>;
  /** A dialog gets one try. If it is still open after that, it is the person's. */
  private readonly tried = new WeakMap<Session, { dialogId: string; over: boolean }>();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly context: AutomationContext,
    private readonly audit: Audit,
  ) {
    this.table = new Table(context.store, 'rules', () => true);
  }

  ruleOf({ id }: Session): Rule | null {
    const rule = this.table.open.get(id)?.rule;
    return rule && Date.parse(rule.expiresAt) > Date.now() ? rule : null;
  }

  set(session: Session, patterns: Omit<Rule, 'expiresAt'>, forMs: number): void {
    if (!session.tool.actionOf) throw new SignalboxError('unsupported', `${session.tool.name} has no permission dialogs.`);
    Object.values(patterns).flat().forEach(checkPattern);
    this.table.save({ id: session.id, rule: { ...patterns, expiresAt: new Date(Date.now() + forMs).toISOString() } });
    this.review();
    session.poke();
  }

  clear(session: Session): void {
    this.table.delete(session.id);
    session.poke();
  }

  /** Removes the rules that have expired, so that clients hear of it and a clock that goes back revives none. */
  review(): void {
    this.close();
    let wakeAt = Number.POSITIVE_INFINITY;
    try {
      for (const { id, rule } of [...this.table.open.values()]) {
        const session = this.context.sessions.withId(id);
        if (!session) this.table.delete(id);
        else if (this.ruleOf(session)) wakeAt = Math.min(wakeAt, Date.parse(rule.expiresAt));
        else this.clear(session);
      }
    } catch (error) {
      this.context.onError(error);
      wakeAt = Date.now() + RETRY_MS;
    }
    if (Number.isFinite(wakeAt)) this.timer = wakeBy(wakeAt, () => this.review());
  }

  close(): void {
    clearTimeout(this.timer);
  }

  private verdict(session: Session, dialog: Dialog): Verdict | undefined {
    const rule = this.ruleOf(session);
    return rule ? verdictOn(session, rule, dialog) : undefined;
  }

  /** Whether a rule answers this dialog, which it then sets about. Nobody is called to such a dialog. */
  takes(session: Session, dialog: Dialog): boolean {
    const tried = this.tried.get(session);
    if (tried?.dialogId === dialog.id) return !tried.over;
    const verdict = this.verdict(session, dialog);
    if (!verdict) return false;
    const { answer, pattern } = verdict;
    if (answer === 'stop') {
      this.clear(session);
      this.audit.write(session, dialog, { by: 'rule', detail: pattern, answer, confirmed: true });
      return false;
    }
    const attempt = { dialogId: dialog.id, over: false };
    this.tried.set(session, attempt);
    // With a reason, a tool lets the model go on without it.
    const texts = answer === 'deny' && dialog.acceptsText ? [`A rule of the user's forbids this: ${pattern}`] : [];
    this.audit
      .respond(session, { dialogId: dialog.id, decision: answer, texts }, { by: 'rule', detail: pattern, answer }, (current) => {
        if (this.verdict(session, current)?.answer !== answer) throw new SignalboxError('stale-dialog', 'The rule has changed.');
      })
      .catch((error) => {
        if (error.code !== 'stale-dialog') this.context.onError(error);
        else if (this.tried.get(session) === attempt) this.tried.delete(session);
      })
      .finally(() => {
        attempt.over = true;
        session.poke();
      });
    return true;
  }
}
