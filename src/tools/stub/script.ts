/** What the scripted model does next. */
export type Step =
  | { kind: 'text'; text: string; seconds: number }
  | { kind: 'run'; command: string; afterSeconds: number }
  | { kind: 'ask'; questions: StubQuestion[]; afterSeconds: number }
  | { kind: 'write'; path: string }
  | { kind: 'plan' }
  | { kind: 'call'; name: string; input: unknown }
  | { kind: 'subagent'; prompt: string }
  | { kind: 'fail'; status: number };

export interface StubQuestion {
  question: string;
  header: string;
  multiSelect: boolean;
  options: { label: string; description: string }[];
}

/** Opens every prompt that the scripted model gives a subagent, so that none is taken for a person's. */
export const SUBAGENT_MARK = 'Scripted subagent task.';
export const PLAN = '1. Read the code\n2. Fix the bug';

const question = (header: string, text: string, labels: string[], multiSelect = false): StubQuestion => ({
  question: text,
  header,
  multiSelect,
  options: labels.map((label) => ({ label, description: `Pick ${label.toLowerCase()}` })),
});
const COLOUR = question('Colour', 'Which colour?', ['Red', 'Blue']);
const TOPPINGS = question('Toppings', 'Which toppings?', ['Cheese', 'Olives', 'Basil'], true);

export const say = (text: string, seconds = 0): Step => ({ kind: 'text', text, seconds });

/**
 * The first line of a prompt that is a directive decides; with none, the reply is "ECHO <first 200 characters>".
 *
 *   SLOW n        stream the reply over n seconds      RUN cmd        call the shell tool
 *   ASK           ask one question                     ASK MANY       ask two, the second multi-select
 *   PLAN          ask to approve a plan                FAIL 429       answer with that HTTP status
 *   SUBAGENT [d]  start a subagent with directive d    AFTER n        (own line) hold RUN or ASK back n seconds
 *   WRITE path    create that file, where the tool has a call for it
 *   CALL t json   call the tool t, such as an MCP server's
 */
export function plan(prompt: string): Step {
  const [, verb, argument = ''] = /^(SLOW|RUN|WRITE|CALL|ASK|PLAN|SUBAGENT|FAIL)\b ?(.*)$/m.exec(prompt) ?? [];
  const afterSeconds = Number(/^AFTER ([\d.]+)/m.exec(prompt)?.[1] ?? 0);
  const echo = `ECHO ${[...prompt.slice(0, 400)].slice(0, 200).join('')}`;
  switch (verb) {
    case 'SLOW':
      return say(echo, Number.parseFloat(argument) || 1);
    case 'RUN':
      return { kind: 'run', command: argument, afterSeconds };
    case 'ASK':
      return { kind: 'ask', questions: argument.trim() === 'MANY' ? [COLOUR, TOPPINGS] : [COLOUR], afterSeconds };
    case 'WRITE':
      return { kind: 'write', path: argument };
    case 'CALL':
      return { kind: 'call', name: argument.replace(/ .*/, ''), input: JSON.parse(argument.replace(/^\S*/, '') || '{}') };
    case 'PLAN':
      return { kind: 'plan' };
    case 'SUBAGENT':
      return { kind: 'subagent', prompt: `${SUBAGENT_MARK}\n${argument || 'SLOW 2'}` };
    case 'FAIL':
      return { kind: 'fail', status: Number.parseInt(argument, 10) || 500 };
    default:
      return say(echo);
  }
}

/** Put `ROLE_<word>` in a role to see which one a conversation runs with. */
export const roleIn = (instructions: string): string | undefined => /\bROLE_\w+/.exec(instructions)?.[0];
