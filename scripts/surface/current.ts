// Reads the public surface from the source's tables, and from the built package.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Command } from '../../src/cli/command.js';
import { COMMANDS, partsOf } from '../../src/cli/commands/index.js';
import { configSchema } from '../../src/daemon/config.js';
import { TOOLS as MCP_TOOLS } from '../../src/mcp/tools.js';
import { ERRORS, EXIT } from '../../src/protocol/errors.js';
import { change } from '../../src/protocol/methods/events.js';
import { terminalNotice } from '../../src/protocol/methods/terminal.js';
import { methods } from '../../src/protocol/methods.js';
import { errorData } from '../../src/protocol/schema.js';
import { TOOLS } from '../../src/tools/index.js';
import { type Places, placesOf, type Shape, type Surface } from './shapes.js';

const read = (path: string) => readFileSync(path, 'utf8');
const merged = (...all: Places[]): Places => Object.assign({}, ...all);
const named = (kind: string, names: string[]): Places => Object.fromEntries(names.map((name) => [`${kind} ${name}`, {}]));
const captured = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, part = '']) => part);

/** Such as `<key>`, `[paths...]` or `<bash|zsh>`. Its name is only help. */
const operand = (text: string): Shape => ({
  ...(text.includes('|') && { values: text.slice(1, -1).split('|') }),
  ...(!text.includes('...') && { max: 1 }),
});

function flagsOf(owner: string, flags: string): Places {
  const value = /[<[].*/.exec(flags)?.[0];
  const shape = value ? { type: ['string'], ...operand(value) } : { type: ['boolean'] };
  return Object.fromEntries(captured(flags, /(?:^| )(--?[\w-]+)/g).map((flag) => [`${owner} > ${flag}`, shape]));
}

export function commandPlaces(command: Command): Places {
  const { names, args } = partsOf(command);
  const owner = `command ${names.join(' ')}`;
  return merged(
    { [owner]: {} },
    ...args.map((arg, n) => ({
      [`${owner} > ${n + 1}`]: { ...operand(arg), ...(arg[0] === '<' && { required: true as const }) },
    })),
    ...(command.options ?? []).map(([flags]) => flagsOf(owner, flags)),
  );
}

function commonFlags(): Places {
  const help = execFileSync(process.execPath, ['dist/signalbox.js', '--help'], { encoding: 'utf8', env: {} });
  return merged({ 'every command': {} }, ...captured(help, /^ {2}(-.*?) {2}/gm).map((flags) => flagsOf('every command', flags)));
}

const DECLARED = /^export (?:declare )?(?:type|interface|class|function|const) (\w+)/gm;

/** The names that a declaration file exports, and the public members of its classes and interfaces. */
function exportsOf(file: string): string[] {
  const text = read(file);
  const passedOn = [...text.matchAll(/^export (?:type )?(\*|\{[^}]*\})(?: from '(.*)\.js')?/gm)].flatMap(
    ([, list = '', from]) => {
      const source = from ?? new RegExp(`import .*${captured(list, /(\w+)/g).at(-1)}.* from '(.*)\\.js'`).exec(text)?.[1];
      const all = source ? exportsOf(join(dirname(file), `${source}.d.ts`)) : [];
      const wanted = captured(list, /(\w+)\s*[,}]/g);
      return list === '*' ? all : [...wanted, ...all.filter((name) => wanted.includes(name.split(' ')[0] ?? ''))];
    },
  );
  const members = [...text.matchAll(/^export (?:declare )?(?:interface|class) (\w+).*\{\n((?: .*\n)*)/gm)].flatMap(
    ([, name, body]) => captured(body ?? '', /^ {4}(?:readonly |get )?(\w+)[?:(<]/gm).map((member) => `${name} > ${member}`),
  );
  return [...captured(text, DECLARED), ...members, ...passedOn];
}

/** The sets that may grow, such as a receipt's reasons, are types: their schemas take any word. Each word is under its field. */
export function openWords(source: string): string[] {
  const wordsOf = (union: string): string[] =>
    captured(union, /([\w'-]+)/g).flatMap((member) => {
      if (member.startsWith("'")) return member.slice(1, -1);
      const [alias] = captured(source, new RegExp(`type ${member} =([^;]+);`, 'g'));
      if (!alias) throw new Error(`The words of ${member} are not beside the methods.`);
      return wordsOf(alias);
    });
  return [...source.matchAll(/(?:(\w+)(?::| =)\s+)?oneOf<([^>]+)>/g)]
    .flatMap(([whole, field, union = '']) => {
      if (!field) throw new Error(`${whole} has no field's name before it.`);
      return wordsOf(union).map((word) => `${field} > ${word}`);
    })
    .sort();
}

const methodSources = () =>
  readdirSync('src/protocol/methods')
    .map((file) => read(join('src/protocol/methods', file)))
    .join('');

export const documentedVariables = () => captured(read('docs/configuration.md'), /^\| `(SIGNALBOX_\w+)`/gm);

export function currentSurface(): Surface {
  const { bin, exports } = JSON.parse(read('package.json'));
  const fixed = (name: string, value: number): Places => ({ [name]: { values: [value] } });
  return {
    takes: merged(
      ...Object.entries(methods).map(([name, { params }]) => placesOf(`method ${name}`, params)),
      commonFlags(),
      ...COMMANDS.map(commandPlaces),
      placesOf('config', configSchema),
      named('variable', documentedVariables()),
      named(
        'tool',
        TOOLS.map(({ name }) => name),
      ),
      ...Object.entries(MCP_TOOLS).map(([name, { input }]) => placesOf(`mcp ${name}`, input)),
    ),
    gives: merged(
      ...Object.entries(methods).map(([name, { result }]) => placesOf(`result ${name}`, result)),
      placesOf('notification event', change),
      placesOf('notification terminal', terminalNotice),
      placesOf('error data', errorData),
      named('word', openWords(methodSources())),
      ...Object.entries(EXIT).map(([name, code]) => fixed(`exit ${name}`, code)),
      ...Object.entries(ERRORS).map(([name, [code]]) => fixed(`error ${name}`, code)),
      named('bin', Object.keys(bin)),
      named(
        'entry',
        Object.entries(exports).flatMap(([path, forms]) => Object.keys(forms as object).map((form) => `${path} ${form}`)),
      ),
      named('export', exportsOf(exports['.'].types)),
      named(
        'browser export',
        exportsOf('dist/types/client/browser.d.ts').filter((name) => !name.includes('>')),
      ),
    ),
  };
}
