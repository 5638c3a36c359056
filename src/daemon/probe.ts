// A short real check of one installed tool, in a throwaway home against the scripted model. It costs the user nothing.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SignalboxError } from '../protocol/errors.js';
import type { Check, Receipt } from '../protocol/types.js';
import { requireExecutable } from '../sessions/settings.js';
import { toolNamed } from '../tools/index.js';
import type { Env } from '../tools/tool.js';
import { check } from './doctor.js';
import { createSandbox, type Sandbox } from './sandbox.js';

const TURN_TIMEOUT = ['--timeout', '45'];

function need(holds: unknown, otherwise: string): asserts holds {
  if (!holds) throw new Error(otherwise);
}

const summary = ({ state, reason, turn }: Receipt) =>
  `the send is ${state}${reason ? ` (${reason})` : ''}, its turn ${turn?.state ?? 'not begun'}`;

/** Each part, in order, with what it shows if it works. */
function parts(sandbox: Sandbox, tool: string): Record<string, () => Promise<string>> {
  async function signalbox<T = Receipt>(...args: string[]): Promise<T> {
    const value = JSON.parse((await sandbox.run([...args, '--json'])).stdout);
    if (value.error) throw new Error(value.error.message);
    return value;
  }
  const wait = ({ id }: Receipt) => signalbox('wait', 'probe', '--send', id, ...TURN_TIMEOUT);
  const stateOf = async (...args: string[]) => (await signalbox<{ state: string }>(...args)).state;
  let receipt: Receipt;

  return {
    async launch() {
      const state = await stateOf('new', 'probe', '--tool', tool);
      need(state === 'idle', `it is ${state}, not idle`);
      return 'it starts, and is seen to be idle';
    },
    async delivery() {
      receipt = await signalbox('send', 'probe', '/first\nprompt 漢字', ...TURN_TIMEOUT);
      need(receipt.state === 'sent', summary(receipt));
      return 'it records a prompt';
    },
    async reply() {
      const ended = await wait(receipt);
      need(ended.turn?.state === 'completed', summary(ended));
      need(ended.reply?.includes('prompt 漢字'), 'the turn ended without its reply');
      need((await sandbox.arrivals()).length === 1, 'the prompt did not reach the model exactly once');
      return 'the end of a turn and its reply are read';
    },
    async dialog() {
      receipt = await signalbox('send', 'probe', 'RUN touch made', '--wait', ...TURN_TIMEOUT);
      need(receipt.dialog?.kind === 'permission', `no permission dialog was seen: ${summary(receipt)}`);
      return 'a permission dialog is seen';
    },
    async answer() {
      await signalbox('respond', 'probe', 'allow', '--dialog', receipt.dialog?.id ?? '');
      await wait(receipt);
      need(existsSync(join(sandbox.project, 'made')), 'the command that was allowed did not run');
      return 'it takes an answer';
    },
    async interrupt() {
      const slow = await signalbox('send', 'probe', 'SLOW 60', '--wait', '--timeout', '3');
      const state = await stateOf('status', 'probe');
      need(state === 'working', `during a turn it is ${state}, not working`);
      await signalbox('interrupt', 'probe');
      const ended = await wait(slow);
      need(ended.turn?.state === 'interrupted', summary(ended));
      return 'a turn is seen to run, and can be ended';
    },
    async resume() {
      await signalbox('restart', 'probe');
      await signalbox('send', 'probe', 'last', '--wait', ...TURN_TIMEOUT);
      const { prompt, history } = (await sandbox.arrivals()).at(-1) ?? {};
      need(
        prompt?.trim() === 'last' && history?.[0]?.includes('prompt 漢字'),
        'after a restart the model did not get the conversation',
      );
      return 'a relaunch resumes its conversation';
    },
  };
}

/** Stops at the first part that fails: the later ones build on it. */
export async function probe(name: string, env: Env, signal: AbortSignal, onPart?: (part: string) => void): Promise<Check[]> {
  const tool = toolNamed(name);
  if (!tool.release) throw new SignalboxError('unsupported', `${name} is no agent CLI, so there is nothing to probe.`);
  const program = fileURLToPath(new URL('signalbox.js', import.meta.url));
  const sandbox = await createSandbox(program, { [name]: requireExecutable(tool, env) });
  const checks: Check[] = [];
  try {
    for (const [part, test] of Object.entries(parts(sandbox, name))) {
      onPart?.(part);
      const result = await check(`${name}: ${part}`, test);
      if (signal.aborted) throw new SignalboxError('cancelled', 'The probe was interrupted.');
      if (result.status === 'failed') {
        return [...checks, { ...result, hint: `The tested release is ${tool.release.package}@${tool.release.version}.` }];
      }
      checks.push(result);
    }
    return checks;
  } finally {
    await sandbox.close();
  }
}
