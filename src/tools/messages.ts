import type { Message } from '../protocol/types.js';
import type { Entry } from './tool.js';

const ROLES: Record<Message['kind'], Message['role']> = {
  prompt: 'user',
  command: 'user',
  reply: 'assistant',
  call: 'tool',
  result: 'tool',
  note: 'system',
};

/** An entry as people read it. The tool's queue and the ordinary end of a turn are not messages. */
export function messageOf(conversationId: string, entry: Entry): Message[] {
  if (entry.kind === 'queued' || (entry.kind === 'end' && entry.outcome === 'completed')) return [];
  const [kind, text] = entry.kind === 'end' ? (['note', entry.error ?? 'Interrupted.'] as const) : [entry.kind, entry.text];
  return [
    {
      conversationId,
      at: new Date(new Date(entry.at).getTime() || 0).toISOString(),
      role: ROLES[kind],
      kind,
      text: String(text),
    },
  ];
}
