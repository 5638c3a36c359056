// The command line: parses it, runs the command that it names, and prints the outcome or the error.
import { fileURLToPath } from 'node:url';
import { CommanderError, Command as Parser } from 'commander';
import { localClient } from '../client/socket.js';
import { asSignalboxError, ERRORS, EXIT, SignalboxError } from '../protocol/errors.js';
import type { Environment } from '../protocol/home.js';
import { LOCAL_HOST, parseHost, resolveKey, resolveTarget } from '../protocol/keys.js';
import { VERSION } from '../protocol/version.js';
import { type Command, type Context, type Outcome, outcome } from './command.js';
import { GROUPS, partsOf } from './commands/index.js';
import { printable, styleFor, toJson } from './style.js';
import { Terminal } from './terminal.js';

interface Invocation {
  command: Command;
  args: unknown[];
  options: { json?: boolean; agent?: string; host?: string };
}

const EXIT_ON_CTRL_C = 130;
const PARENTS: Record<string, string> = {
  agent: 'List the agents',
  worktree: 'List or remove the git worktrees of sessions',
  schedule: 'List or end what `send --in`, `--at` and `--cron` set up',
  relay: 'List or cancel what `send --reply-to` set up',
  history: 'Find, read, resume and delete any stored conversation',
  host: 'Add, list or forget other machines',
  device: 'List or revoke what is paired with this host',
  notify: 'Try the notifications',
  daemon: 'Start, stop, check or install the daemon',
};

const withCommonOptions = (parser: Parser) =>
  parser
    .option('--json', 'print one JSON value')
    .option('--agent <id>', 'the agent (default: $SIGNALBOX_AGENT, or main)')
    .option('--host <name>', 'the host (default: local; most lists span all)');

const examples = (lines: string[]) => `\nExamples:\n${lines.map((line) => `  signalbox ${line}`).join('\n')}`;

function parse(argv: string[]): Invocation | undefined {
  let invocation: Invocation | undefined;
  const reached = ['signalbox'];
  const enter = (_: Parser, child: Parser) => void reached.push(child.name());
  const program = withCommonOptions(new Parser('signalbox'))
    .description('Run coding agents in tmux: the right session, in its own conversation, once, with proof.')
    .version(VERSION)
    .enablePositionalOptions()
    .helpCommand(false)
    .exitOverride()
    .hook('preSubcommand', enter)
    .configureOutput({ outputError: () => undefined })
    .configureHelp({ subcommandTerm: (parser) => `${parser.name()} ${parser.usage().replace('[options]', '').trim()}` })
    .addHelpText(
      'after',
      examples(['run --key fix "fix the failing test"', 'send fix "now add a test" --wait', 'attach fix', 'send --help']),
    )
    .addHelpText('after', () => `\nThe manual is in ${fileURLToPath(new URL('../docs', import.meta.url))}`);

  for (const [heading, commands] of Object.entries(GROUPS)) {
    program.commandsGroup(`${heading}:`);
    for (const command of commands) {
      const { names, args } = partsOf(command);
      const child = (parent: Parser, name: string) =>
        parent.commands.find((known) => known.name() === name) ??
        parent
          .command(name)
          .hook('preSubcommand', enter)
          .description(PARENTS[name] ?? command.summary);
      const parser = names.reduce(child, program).addHelpText('after', examples(command.examples));
      for (const arg of args) parser.argument(arg);
      // Declaring every command's options would take a twentieth of a run.
      if (!names.every((name) => argv.includes(name))) continue;
      for (const [flags, description, read = String] of command.options ?? []) {
        if (flags.includes('<')) parser.option(flags, description, read as (value: string) => unknown);
        else parser.option(flags, description);
      }
      withCommonOptions(parser).action(() => {
        invocation = { command, args: parser.processedArgs, options: { ...program.opts(), ...parser.opts() } };
      });
    }
  }
  try {
    program.helpCommand(true).parse(argv.length ? argv : ['--help'], { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return undefined;
    const [message = '', suggestion] =
      error.code === 'commander.help' ? ['a command is missing'] : error.message.replace(/^error: /, '').split('\n(');
    throw new SignalboxError('usage', message, suggestion?.slice(0, -1) ?? `See \`${reached.join(' ')} --help\`.`);
  }
  return invocation;
}

async function run({ command, args, options }: Invocation, env: Environment, terminal: Terminal): Promise<Outcome> {
  const scope = { agentId: options.agent, host: options.host };
  if (command.local && parseHost(scope.host ?? LOCAL_HOST) !== LOCAL_HOST)
    throw new SignalboxError('usage', `${command.usage} acts on this machine only.`, 'Leave --host out.');
  const target = (key: string) => {
    // A flag that disagrees with the key is a mistake, where a standing selection only gives way.
    resolveTarget({ key, ...scope });
    return { host: scope.host, ...resolveKey(key, scope.agentId ?? env.SIGNALBOX_AGENT) };
  };
  const context: Context = { client: localClient({ env }), env, terminal, scope, target };
  try {
    return await command.run(context, args as never, options as never);
  } finally {
    context.client.close();
  }
}

function failure(cause: unknown): Outcome {
  const error = asSignalboxError(cause).toJSON();
  return outcome(
    { error },
    {
      exit: ERRORS[error.code]?.[0] ?? EXIT.failed,
      note: ({ error: { code, message, hint, id } }, style) =>
        [`${style.red('error:')} ${message}`, hint, style.dim(`(${code}${id ? `, send id ${id}` : ''})`)]
          .filter(Boolean)
          .join('\n'),
    },
  );
}

/** Returns the exit code. */
export async function main(argv: string[], env: Environment): Promise<number> {
  const flags = argv.includes('--') ? argv.slice(0, argv.indexOf('--')) : argv;
  let json = flags.includes('--json');
  let terminal = new Terminal(env, json);
  process.on('SIGINT', () => {
    terminal.say(terminal.onInterrupt && `\n${printable(terminal.onInterrupt)}`);
    process.exit(EXIT_ON_CTRL_C);
  });

  let result: Outcome;
  try {
    const invocation = parse(argv);
    if (!invocation) return EXIT.ok;
    json = Boolean(invocation.options.json);
    terminal = new Terminal(env, json);
    result = await run(invocation, env, terminal);
  } catch (error) {
    result = failure(error);
  }
  const value = json ? undefined : printable(result.value);
  const text = json ? toJson(result.value) : result.text?.(value, styleFor(process.stdout, env));
  terminal.progress();
  if (text) process.stdout.write(`${text}\n`);
  if (!json) terminal.say(result.note?.(value, terminal.style) ?? '');
  return result.exit ?? EXIT.ok;
}
