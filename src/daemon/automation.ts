// Wires schedules, relays, approval rules and verification to the sessions, and gives their methods.
import { Approvals } from '../automation/approvals.js';
import { type Answerer, AUDIT_SCHEMA, Audit } from '../automation/audit.js';
import type { AutomationContext } from '../automation/context.js';
import { hopsAfter, Relays } from '../automation/relays.js';
import { Schedules } from '../automation/schedules.js';
import { TABLES_SCHEMA } from '../automation/table.js';
import { Verifier } from '../automation/verifier.js';
import type { Call, HandlersOf } from '../gateway/calls.js';
import type { Events } from '../gateway/events.js';
import { SignalboxError } from '../protocol/errors.js';
import { addressOf, LOCAL_HOST, resolveTarget, type SessionKey } from '../protocol/keys.js';
import type { automationMethods } from '../protocol/methods/automation.js';
import type { Ask, Caller } from '../protocol/methods.js';
import type { Dialog, Session as SessionData } from '../protocol/types.js';
import type { Connection } from '../protocol/wire.js';
import type { Session } from '../sessions/session.js';
import { TOOLS } from '../tools/index.js';

export const AUTOMATION_SCHEMA = TABLES_SCHEMA + AUDIT_SCHEMA;
const AUDIT_ENTRIES = 100;

/** This daemon's own pairings are not lent to the hosts that reach it. */
const mayReach = ({ via }: Connection, ...keys: string[]) =>
  via !== 'link' || keys.every((key) => resolveTarget({ key }).host === LOCAL_HOST);

function requireReach(connection: Connection, ...keys: string[]): void {
  if (mayReach(connection, ...keys)) return;
  throw new SignalboxError(
    'forbidden',
    'A call from another host is never forwarded.',
    'Ask a daemon that reaches both sessions.',
  );
}

export type Automation = ReturnType<typeof createAutomation>;

export function createAutomation(
  context: AutomationContext & { events: Events; ask: Ask; describe(session: Session): SessionData },
) {
  const { sessions, delivery, events, describe } = context;
  const audit = new Audit(context.store);
  const relays = new Relays({
    ...context,
    observe: (observer) => events.observe(observer),
    hasModel: (tool) => TOOLS.some(({ name, conversations }) => name === tool && conversations),
  });
  const [schedules, approvals, verifier] = [new Schedules(context, relays), new Approvals(context, audit), new Verifier(context)];

  const chosen = ({ key, agentId }: { key?: SessionKey | undefined; agentId?: string | undefined }) =>
    key ? [sessions.find(key)] : sessions.all().filter(({ record }) => agentId === undefined || record.agentId === agentId);

  async function after(key: SessionKey, act: (session: Session) => unknown): Promise<SessionData> {
    const session = sessions.find(key);
    await act(session);
    await session.look();
    return describe(session);
  }

  function answererOf(caller: Caller, { via, deviceId }: Connection): Answerer {
    const agent = sessions.withId(caller.session ?? '');
    return agent
      ? { by: 'agent', detail: agent.address }
      : { by: 'person', detail: deviceId ? `${via}, device ${deviceId}` : via };
  }

  const handlers: HandlersOf<typeof automationMethods & { 'dialogs.respond': unknown }> = {
    'schedules.create': async ({ key, agentId: _, replyTo, maxHops, hopsLeft, ...request }, { connection }) => {
      if (replyTo === undefined) return schedules.create(sessions.find(key), { ...request, hopsLeft }, null);
      requireReach(connection, replyTo);
      const target = await relays.targetAt(replyTo);
      return schedules.create(sessions.find(key), { ...request, hopsLeft: hopsAfter(hopsLeft, maxHops) }, target);
    },
    'schedules.list': (scope) => schedules.list(chosen(scope)),
    'schedules.delete': ({ id }) => schedules.delete(id),
    'relays.create': (request, { connection }) => {
      requireReach(connection, request.from, request.to);
      return relays.create(request);
    },
    'relays.get': ({ id }, { connection }) => {
      requireReach(connection, ...relays.endsOf(id));
      return relays.get(id);
    },
    'relays.list': (_, { connection }) => relays.list().filter(({ from, to }) => mayReach(connection, from, to)),
    'relays.delete': ({ id }, { connection }) => {
      requireReach(connection, ...relays.endsOf(id));
      return relays.cancel(id);
    },
    'approvals.set': ({ key, forMs, allow, deny = [], stopOn = [] }) =>
      after(key, (session) => approvals.set(session, { allow, deny, stopOn }, forMs)),
    'approvals.clear': ({ key }) => after(key, (session) => approvals.clear(session)),
    'audit.list': ({ limit = AUDIT_ENTRIES, key, agentId }) => {
      const prefix = key ? addressOf(key) : agentId ? `agent:${agentId}:` : 'agent:';
      const ofDeleted = key && !sessions.has(key) ? audit.list([], prefix, limit) : [];
      return ofDeleted.length ? ofDeleted : audit.list(chosen({ key, agentId }), prefix, limit);
    },
    'dialogs.respond': ({ key, ...response }, { caller, connection }) =>
      after(key, (session) => audit.respond(session, response, answererOf(caller, connection))),
  };

  return {
    handlers,
    summary: (session: Session) => ({
      auto: approvals.ruleOf(session),
      nextFiring: schedules.nextFiring(session),
      verifying: delivery.verifying(session)?.verification.command ?? null,
    }),
    /** A send from inside a session carries on the hop count of its turn. Only this host knows it, so it is added before routing. */
    countingHops:
      (call: Call): Call =>
      (method, params, connection) => {
        const sends = connection.via === 'socket' && ['chat.send', 'relays.create', 'schedules.create'].includes(method);
        const session = sends && sessions.withId((params as { caller?: Caller } | undefined)?.caller?.session ?? '');
        const hopsLeft = session ? delivery.hopsLeft(session) : undefined;
        return call(method, hopsLeft === undefined ? params : { ...(params as object), hopsLeft }, connection);
      },
    onDialog(session: Session, dialog: Dialog | null): boolean {
      try {
        audit.observe(session, dialog);
        return dialog !== null && approvals.takes(session, dialog);
      } catch (error) {
        // A full disk must not keep a session from being seen.
        context.onError(error);
        return false;
      }
    },
    onReceipts: (session: Session) => verifier.review(session),
    onErased: (conversationId: string) => audit.onErased(conversationId),
    onDelete(session: Session): void {
      schedules.onDelete(session);
      approvals.clear(session);
      audit.onDelete(session);
    },
    /** Picks up where the last daemon left off. Delivery must be open. */
    open(): void {
      for (const session of sessions.all()) verifier.review(session);
      for (const part of [schedules, approvals, relays]) part.review();
    },
    close(): void {
      for (const part of [schedules, approvals, relays, verifier]) part.close();
    },
  };
}
