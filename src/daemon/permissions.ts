// What a call from inside a session may not do. It prevents accidents: agents run as the user, so it is no sandbox.
import { SignalboxError } from '../protocol/errors.js';
import { type Caller, PERMISSIONS, type Permission } from '../protocol/schema.js';
import type { Sessions } from '../sessions/sessions.js';
import type { LiveConfig } from './config.js';

export const permitter =
  (sessions: Sessions, config: LiveConfig) =>
  ({ session: id }: Caller, permission: Permission): void => {
    const agentId = id && sessions.withId(id)?.record.agentId;
    if (!agentId || config.current.config.agents.get(agentId)?.allow?.includes(permission)) return;
    const hint = `To let it, set allow = ["${permission}"] under [agents.${agentId}] in config.toml.`;
    throw new SignalboxError('forbidden', `A call from inside a session may not ${PERMISSIONS[permission]}.`, hint);
  };
