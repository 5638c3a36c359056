// What the rows of a rollout mean. Pure, and safe on any JSON.

import { type Fields, fieldsOf, stringOf } from '../fields.js';
import { parseObject } from '../files.js';
import type { Entry } from '../tool.js';

export interface Row {
  at: number;
  ordinal: number;
  type: unknown;
  payload: Fields;
}

/** What a row does not say of its own turn. */
export interface TurnFacts {
  model?: string | undefined;
  /** The ordinal of the prompt that began it. */
  firstPrompt?: number | undefined;
}

export function textOf(content: unknown): string {
  if (!Array.isArray(content)) return stringOf(content) ?? '';
  return content.flatMap((part) => stringOf(fieldsOf(part).text) ?? []).join('\n');
}

export function rowOf({ timestamp, ordinal, type, payload }: Fields): Row {
  const at = Date.parse(stringOf(timestamp) ?? '') || 0;
  return { at, ordinal: typeof ordinal === 'number' ? ordinal : 0, type, payload: fieldsOf(payload) };
}

/** The facts of a turn after one of its rows, which may be read in any order and more than once. */
export function learn(facts: TurnFacts, { type, ordinal, payload }: Row): TurnFacts {
  if (type === 'turn_context') return { ...facts, model: stringOf(payload.model) };
  if (fieldsOf(payload.item).type !== 'UserMessage') return facts;
  return { ...facts, firstPrompt: Math.min(ordinal, facts.firstPrompt ?? ordinal) };
}

function itemEntries({ at, ordinal, payload }: Row, { model, firstPrompt = ordinal }: TurnFacts): Entry[] {
  const item = fieldsOf(payload.item);
  const text = textOf(item.content);
  switch (item.type) {
    case 'UserMessage': {
      const prompt = { at, text, messageId: stringOf(item.client_id) };
      if (firstPrompt >= ordinal) return [{ ...prompt, kind: 'prompt' }];
      // The tool does not record when it took a prompt for the running turn, only when it used it.
      return [
        { ...prompt, kind: 'queued' },
        { ...prompt, kind: 'prompt', via: 'mid-turn' },
      ];
    }
    case 'AgentMessage':
    case 'Plan': {
      const said = text || textOf(item.text);
      return said.trim() ? [{ at, kind: 'reply', text: said, model }] : [];
    }
    case 'CommandExecution':
      // The model's commands are read from its calls, which are recorded before they run.
      if (item.source !== 'user_shell' || !Array.isArray(item.command)) return [];
      return [
        { at, kind: 'command', text: `!${textOf(item.command.at(-1))}` },
        { at, kind: 'note', text: textOf(item.aggregated_output).trimEnd() },
      ];
    case 'ContextCompaction':
      return [{ at, kind: 'note', text: 'The conversation was compacted.' }];
    default:
      return [];
  }
}

/** The tool passes on the body of a failed request as its message. */
function errorOf(error: unknown): string {
  const message = stringOf(fieldsOf(error).message) ?? 'The turn failed.';
  return stringOf(fieldsOf(parseObject<Fields>(message)?.error).message) ?? message;
}

export function entriesOf(row: Row, facts: TurnFacts = {}): Entry[] {
  const { at, payload } = row;
  switch (`${stringOf(row.type)} ${stringOf(payload.type)}`) {
    case 'event_msg item_completed':
      return itemEntries(row, facts);
    case 'event_msg task_complete':
      return [
        { at, kind: 'end', ...(payload.error ? { outcome: 'failed', error: errorOf(payload.error) } : { outcome: 'completed' }) },
      ];
    case 'event_msg turn_aborted':
      return [{ at, kind: 'end', outcome: 'interrupted' }];
    case 'response_item function_call':
    case 'response_item custom_tool_call': {
      const input = textOf(payload.arguments ?? payload.input);
      const subject = stringOf(parseObject<Fields>(input)?.cmd) ?? input;
      return [{ at, kind: 'call', text: `${textOf(payload.name)}: ${subject}`, model: facts.model }];
    }
    case 'response_item function_call_output':
    case 'response_item custom_tool_call_output':
      return [{ at, kind: 'result', text: textOf(payload.output) }];
    default:
      return [];
  }
}
