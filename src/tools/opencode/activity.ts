// What the server is doing, kept up to date from its events. Pure.
import type { Ask } from './asks.js';

export interface Activity {
  /** The conversations that have a turn running, subagents included. */
  busy: string[];
  asks: Ask[];
}

export interface ServerEvent {
  type?: string;
  properties?: {
    sessionID?: string;
    requestID?: string;
    status?: { type?: string };
    info?: { id?: string; role?: string; time?: { created?: number }; model?: { providerID?: string; modelID?: string } };
  };
}

/** An event that the activity already reflects changes nothing in the end, so a snapshot may overlap the stream. */
export function withEvent(activity: Activity, { type, properties = {} }: ServerEvent): Activity {
  const { sessionID = '', requestID, status } = properties;
  switch (type) {
    case 'session.status': {
      const others = activity.busy.filter((id) => id !== sessionID);
      return { ...activity, busy: status?.type === 'idle' ? others : [...others, sessionID] };
    }
    case 'permission.asked':
    case 'question.asked': {
      const ask = properties as Ask;
      return activity.asks.some(({ id }) => id === ask.id) ? activity : { ...activity, asks: [...activity.asks, ask] };
    }
    case 'permission.replied':
    case 'question.replied':
    case 'question.rejected':
      return { ...activity, asks: activity.asks.filter(({ id }) => id !== requestID) };
    default:
      return activity;
  }
}
