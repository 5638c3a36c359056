import type { Env } from '../tool.js';
import type { Dialect } from './server.js';

/** What it takes to run one real tool against the scripted model, and to play a person in its pane. */
export interface Scripting {
  dialect(): Dialect;
  /**
   * Prepares a throwaway home in which the tool opens at its prompt in `project`, asks before it runs a command, and
   * does not retry a 400. Returns the variables that it needs.
   */
  prepare(place: { home: string; project: string; url: string }): Env;
  /** Two models, as `--model` takes them. The stub's record of each holds its name after any "/". */
  models: [string, string];
  /** The slash command that begins a new conversation in the same pane. */
  newConversation: string;
  /** The tmux keys with which a person interrupts a turn. */
  interruptKeys: string[];
  /** Whether a folder that it has not seen opens a trust dialog. */
  asksTrust: boolean;
  /** Whether the model can ask the person a question. */
  asksQuestions: boolean;
  /** How long a bare paste must wait before its Enter. */
  enterDelayMs: number;
  /** The longest line of a prompt that its driver does not refuse, if there is a limit. */
  longestLine?: number;
}
