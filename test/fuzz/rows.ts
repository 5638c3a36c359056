// The kinds of row that each tool's reader acts on. "$" stands for the fuzzer's text.
const timestamp = '2026-03-01T12:00:00Z';
const input = { path: 'a', other: 1 };
const event = (payload) => ({ timestamp, ordinal: 1, type: 'event_msg', payload });
const time = { created: 1, completed: 2, start: 1, end: 2 };

export const ROWS = {
  claude: [
    { type: 'user', timestamp, cwd: '/a', message: { content: '$' } },
    { type: 'user', message: { content: [{ type: 'tool_result', content: [{ text: 'a' }] }] } },
    {
      type: 'assistant',
      uuid: 'u',
      message: { id: 'm', model: 'm', usage: { input_tokens: 1 }, content: [{ type: 'text', text: 'a' }] },
    },
    { type: 'assistant', message: { model: 'm', content: [{ type: 'tool_use', name: 'Read', input }] } },
    { type: 'attachment', attachment: { type: 'queued_command', prompt: 'a' } },
    { type: 'system', subtype: 'local_command', content: '$' },
    { customTitle: 'a' },
  ],
  codex: [
    { type: 'session_meta', payload: { id: 'a', cwd: '/a', forked_from_id: 'b', history_base: {} } },
    { type: 'turn_context', payload: { turn_id: 't', model: 'm' } },
    event({ type: 'item_completed', item: { type: 'UserMessage', client_id: 'c', content: [{ text: '$' }] } }),
    event({ type: 'token_count', info: { total_token_usage: { input_tokens: 1 }, last_token_usage: { input_tokens: 1 } } }),
    event({ type: 'task_complete', error: { message: '$' } }),
    { type: 'response_item', payload: { type: 'function_call', name: 'a', arguments: '$' } },
    { type: 'message', role: 'user', content: '$' },
  ],
  copilot: [
    { type: 'session.start', timestamp, data: { context: { cwd: '/a' } } },
    { type: 'user.message', data: { content: '$', delivery: 'steering' } },
    { type: 'assistant.message', data: { content: '$', model: 'm', toolRequests: [{ name: 'a', arguments: input }] } },
    { type: 'session.shutdown', data: { sessionStartTime: 1, modelMetrics: { m: { usage: { inputTokens: 1 } } } } },
    { type: 'session.usage_record', id: 'a', data: { usage: { model: 'm', outputTokens: 1 } } },
  ],
  gemini: [
    { id: 'a', timestamp, type: 'user', content: [{ text: '$' }] },
    { id: 'b', type: 'gemini', model: 'm', content: '$', tokens: { input: 1 }, toolCalls: [{ id: 'c', name: 'a', args: input }] },
    { id: 'c', type: 'user', content: [{ functionResponse: { response: { output: 'a' } } }] },
    { $set: { summary: 'a' } },
    { $patch: { removeIds: ['a'] } },
  ],
  opencode: [
    { role: 'user', time },
    { role: 'assistant', providerID: 'p', modelID: 'm', time },
    { part: { type: 'text', messageID: 'm', text: '$', time } },
    { part: { type: 'tool', tool: 'a', state: { input, output: '$', time } } },
    { info: { role: 'assistant', time, error: { name: 'a', data: { message: 'a' } } } },
  ],
};
