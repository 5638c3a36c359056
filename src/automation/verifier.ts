// Runs a send's verification when its turn has ended, and takes a failure back to the agent.
// Each step is stored with the receipt before it is acted on, so any review can follow a crash.
import { derivedId } from '../delivery/rules.js';
import type { StoredVerification, Verifying } from '../delivery/sends.js';
import { SignalboxError } from '../protocol/errors.js';
import type { VerificationRun } from '../protocol/methods/verification.js';
import { endingOf, isOver } from '../protocol/receipts.js';
import type { Session } from '../sessions/session.js';
import { runCheck } from './check.js';
import { type AutomationContext, RETRY_MS } from './context.js';
import { plainText } from './plain.js';

function afterRun({ id, verification }: Verifying, run: VerificationRun): Partial<StoredVerification> {
  const runs = [...verification.runs, run];
  if (run.exitCode === 0) return { runs, state: 'passed' };
  if (runs.length > verification.retries) return { runs, state: 'failed' };
  return { runs, state: 'fixing', fixId: derivedId(id, `fix-${runs.length}`) };
}

function fixPrompt({ command, runs, retries }: StoredVerification): string {
  const run = runs.at(-1);
  return [
    `[Signalbox verification] \`${plainText(command)}\` ${run && endingOf(run)}.`,
    `Fix the cause; it runs again when you finish (retry ${runs.length} of ${retries}).`,
    run?.output ? `Its output:\n\n${run.output}` : 'It printed nothing.',
  ].join(' ');
}

export class Verifier {
  private readonly running = new Map<Session, { id: string; stop: AbortController }>();
  private closed = false;

  constructor(private readonly context: AutomationContext) {}

  /** Not at once: whoever changed a receipt has not finished. */
  review(session: Session): void {
    queueMicrotask(() => this.attempt(session, () => this.step(session)));
  }

  close(): void {
    this.closed = true;
    for (const { stop } of this.running.values()) stop.abort();
  }

  private attempt(session: Session, work: () => void): void {
    try {
      if (!this.closed) work();
    } catch (error) {
      this.context.onError(error);
      setTimeout(() => this.attempt(session, work), RETRY_MS).unref();
    }
  }

  private step(session: Session): void {
    const send = this.context.delivery.verifying(session);
    const current = this.running.get(session);
    if (current && current.id === send?.id) return;
    current?.stop.abort();
    this.running.delete(session);
    if (send?.verification.state === 'fixing') this.followFix(session, send);
    else if (send) this.run(session, send);
  }

  private run(session: Session, send: Verifying): void {
    const { delivery } = this.context;
    const stop = new AbortController();
    const [cwd, env] = [session.record.cwd, { ...session.place.env(), SIGNALBOX_SESSION: session.id }];
    delivery.recordVerification(session, send.id, { state: 'running' });
    this.running.set(session, { id: send.id, stop });
    void runCheck({ ...send.verification, cwd, env, signal: stop.signal }).then((run) =>
      this.attempt(session, () => {
        if (stop.signal.aborted) return;
        delivery.recordVerification(session, send.id, afterRun(send, run));
        this.running.delete(session);
      }),
    );
  }

  private followFix(session: Session, send: Verifying): void {
    const { delivery } = this.context;
    const giveUp = (detail: string) => delivery.recordVerification(session, send.id, { state: 'failed', detail });
    const request = { id: send.verification.fixId ?? '', text: fixPrompt(send.verification), hopsLeft: send.hopsLeft };
    try {
      const fix = delivery.enqueue(session, request);
      if (fix.turn?.state === 'completed') this.run(session, send);
      else if (fix.state === 'sent' && isOver(fix)) giveUp(`The turn that was to fix it ended as ${fix.turn?.state}.`);
      else if (isOver(fix)) giveUp(`The send of its failure is ${fix.state} (${fix.reason}).`);
    } catch (error) {
      if (!(error instanceof SignalboxError)) throw error;
      giveUp(error.message);
    }
  }
}
