// How flags, an agent and a caller combine into a session's settings, and when two launches differ.
import { createHash } from 'node:crypto';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { SignalboxError } from '../protocol/errors.js';
import type { Caller, LaunchFlags } from '../protocol/methods.js';
import { cleanText } from '../protocol/text.js';
import { realFolder, statOf } from '../tools/files.js';
import { defaultTool, envForStore, installHint, pathOf, TOOLS, toolNamed } from '../tools/index.js';
import type { Env, Tool } from '../tools/tool.js';
import { composeEnvironment } from './environment.js';
import type { SessionRecord, SessionSettings } from './records.js';

export const cleanRole = (role: string) => cleanText(role, 'role').trim();
export const roleHash = (role: string | null | undefined) =>
  role ? createHash('sha256').update(cleanRole(role)).digest('hex') : null;

/** Whether a model is the one asked for, by its id or by an alias such as `sonnet`. */
const isModel = (asked: string, inUse: string) =>
  `-${inUse}-`.replace(/\W/g, '-').includes(`-${asked.replace(/\[.*/, '')}-`.replace(/\W/g, '-'));

/** The model that the conversation really has, under the name that it was asked for if that still fits. */
export const modelOf = ({ model, modelInUse }: SessionRecord) =>
  model && (!modelInUse || isModel(model, modelInUse)) ? model : modelInUse;

export function requireFolder(path: string): string {
  if (statOf(path)?.isDirectory()) return path;
  const hint = 'Create it, or name another with --cwd.';
  throw new SignalboxError('folder-not-found', `The folder ${path} ${statOf(path) ? 'is a file' : 'does not exist'}.`, hint);
}

export function requireExecutable(tool: Tool, env: Env): string {
  const path = pathOf(tool, env);
  if (path) return path;
  throw new SignalboxError('tool-not-found', `${tool.executable(env)} is not installed, or not on the PATH.`, installHint(tool));
}

export const resolveFolder = (path: string, base: string, env: Env) =>
  resolve(
    base,
    path.replace(/^~(?=\/|$)/, () => env.HOME ?? homedir()),
  );

export function configDirOf(tool: Tool, env: Env, cwd: string): string | null {
  const dir = tool.configDir(env);
  return dir && resolve(cwd, dir);
}

/** Refuses flags that the tool would ignore, and arguments that would take the conversation out of our hands. */
export function checkFlags(tool: Tool, flags: LaunchFlags): void {
  const ignored = (['model', 'role'] as const).find((setting) => flags[setting] !== undefined && !tool.takes.includes(setting));
  if (ignored) throw new SignalboxError('unsupported', `${tool.name} takes no ${ignored}.`, `Leave --${ignored} out.`);
  const reserved = flags.args?.find((arg) => tool.reservedArgs?.test(arg))?.split('=')[0];
  if (reserved) {
    const message = `${reserved} cannot be passed to ${tool.name}: Signalbox sets it, or could not follow the session with it.`;
    throw new SignalboxError('unsupported', message, 'Leave it out. For a model, use --model.');
  }
}

function chooseTool(name: string | undefined, env: Env): Tool {
  const tool = name === undefined ? defaultTool(env) : toolNamed(name);
  if (tool) return tool;
  const hint = `${installHint(TOOLS[0] as Tool)} For a plain terminal, use --tool shell.`;
  throw new SignalboxError('tool-not-found', 'No agent CLI is installed, or none is on the PATH.', hint);
}

export function resolveSettings(flags: LaunchFlags, agent: LaunchFlags, caller: Caller, daemonEnv: Env, configDir?: string) {
  const given = composeEnvironment(caller.env ?? daemonEnv, agent.env, flags.env);
  const tool = chooseTool(flags.tool ?? agent.tool, given);
  const env = configDir === undefined ? given : envForStore(tool, configDir, given);
  // An agent's model and arguments mean nothing to another tool than its own.
  const own = tool.conversations ? (agent.tool ?? tool.name) === tool.name : agent.tool === tool.name;
  const [agentArgs, args] = [(own && agent.args) || [], flags.args ?? []];
  checkFlags(tool, { ...flags, args: [...agentArgs, ...args] });
  const home = resolveFolder('~', '/', env);
  const base = flags.cwd === undefined && agent.cwd !== undefined ? home : (caller.cwd ?? home);
  const cwd = requireFolder(resolveFolder(flags.cwd ?? agent.cwd ?? '.', base, env));
  requireExecutable(tool, env);
  const role = tool.takes.includes('role') ? (flags.role ?? agent.role) : undefined;
  const settings: SessionSettings = {
    tool: tool.name,
    model: (tool.takes.includes('model') && (flags.model ?? (own && agent.model))) || null,
    role: role === undefined ? null : cleanRole(role),
    cwd,
    agentArgs,
    args,
    trust: flags.trust ?? agent.trust ?? false,
    configDir: configDirOf(tool, env, cwd),
  };
  return { settings, env };
}

export type Setting = 'tool' | 'model' | 'role' | 'cwd';

/** The settings in which a launch differs from a session. A flag left out differs from nothing. `cwd` must be absolute. */
export function differences(record: SessionRecord, { tool, model, role, cwd }: LaunchFlags): Setting[] {
  const differs: Record<Setting, boolean> = {
    tool: tool !== undefined && tool !== record.tool,
    model: model !== undefined && model !== modelOf(record) && !(record.modelInUse && isModel(model, record.modelInUse)),
    role: role !== undefined && cleanRole(role) !== record.role,
    cwd: cwd !== undefined && realFolder(cwd) !== realFolder(record.cwd),
  };
  return (Object.keys(differs) as Setting[]).filter((setting) => differs[setting]);
}

export function mismatch(address: string, record: SessionRecord, settings: Setting[], hint: string): SignalboxError {
  const has: Record<Setting, string> = {
    tool: `the tool ${record.tool}`,
    model: modelOf(record) ? `the model ${modelOf(record)}` : "the tool's default model",
    role: record.role ? 'another role' : 'no role',
    cwd: `the folder ${record.cwd}`,
  };
  return new SignalboxError('launch-mismatch', `${address} has ${settings.map((setting) => has[setting]).join(' and ')}.`, hint);
}
