// Installing, starting and removing the daemon's service.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SignalboxError, systemCode } from '../protocol/errors.js';
import { type Environment, findHome } from '../protocol/home.js';
import { type Unit, unitFor } from './units.js';

const COMMAND_DEADLINE_MS = 30_000;

export function unitOf(env: Environment): Unit {
  const program = fileURLToPath(new URL('signalbox.js', import.meta.url));
  return unitFor(process.platform, env, [process.execPath, program, 'serve', '--replace'], process.getuid?.() ?? 0);
}

/** Resolves to why the command failed, or to undefined. */
const attempt = ([program = '', ...args]: string[], env: Environment) =>
  new Promise<string | undefined>((resolve) =>
    execFile(program, args, { env, timeout: COMMAND_DEADLINE_MS }, (error, _output, said) =>
      resolve(error ? `${program}: ${systemCode(error) === 'ENOENT' ? 'not found' : said.trim() || error.message}` : undefined),
    ),
  );

/** Writes the unit, in place of any earlier one, and starts it. Resolves to why it could not be started, or to undefined. */
export async function install(unit: Unit, env: Environment): Promise<string | undefined> {
  if (existsSync(unit.path)) await attempt(unit.unload, env);
  mkdirSync(findHome(env).dir, { recursive: true, mode: 0o700 });
  try {
    mkdirSync(dirname(unit.path), { recursive: true });
    writeFileSync(unit.path, unit.text, { mode: 0o644 });
  } catch (error) {
    throw new SignalboxError('service-failed', `Cannot write the service's file: ${(error as Error).message}.`);
  }
  for (const command of unit.load) {
    const failure = await attempt(command, env);
    if (failure) return failure;
  }
  return undefined;
}

/** Resolves to why the service could not be stopped, or to undefined. Its file goes either way. */
export async function uninstall(unit: Unit, env: Environment): Promise<string | undefined> {
  const failure = await attempt(unit.unload, env);
  rmSync(unit.path);
  return failure;
}

/** Whether this home has a service, and it has been told to start. */
export async function startService(env: Environment): Promise<boolean> {
  const unit = unitOf(env);
  return existsSync(unit.path) && (await attempt(unit.start, env)) === undefined;
}
