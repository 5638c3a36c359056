// Builds dist/. It is plain JavaScript, because it must run before anything is installed.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { buildPrograms } from './build-programs.mjs';
import { buildWeb } from './build-web.mjs';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
// A global install from a git URL runs this in a clone with no development dependencies.
if (!existsSync('node_modules/esbuild')) {
  execFileSync('npm', ['ci', '--global=false', '--include=dev', '--ignore-scripts'], { stdio: ['ignore', 2, 2] });
}
const { build, transform } = await import('esbuild');

rmSync('dist', { recursive: true, force: true });
const common = { bundle: true, format: 'esm', outdir: 'dist', metafile: true, logLevel: 'warning' };
const forNode = {
  ...common,
  platform: 'node',
  target: 'node20',
  splitting: true,
  external: ['@photostructure/sqlite', 'trash', 'bufferutil', 'utf-8-validate'],
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
};
const builds = await Promise.all([
  build({
    ...forNode,
    entryPoints: { bridge: 'src/daemon/bridge.ts', history: 'src/history/main.ts', index: 'src/client/node.ts' },
  }),
  build({ ...common, entryPoints: { browser: 'src/client/browser.ts' }, target: 'es2022' }),
]);
builds.push(...(await buildPrograms({ build, transform }, forNode)), ...(await buildWeb(build)));
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.types.json'], { stdio: ['ignore', 2, 2] });

const inputs = builds.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const bundled = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
const notices = [...bundled].sort().map((dir) => {
  const licence = readdirSync(dir).find((name) => /^licen[cs]e/i.test(name));
  const { license, author } = JSON.parse(readFileSync(`${dir}/package.json`, 'utf8'));
  const text = licence ? readFileSync(`${dir}/${licence}`, 'utf8').trim() : `${license} licence, by ${author.name ?? author}.`;
  return `## ${dir.replace(/^.*node_modules\//, '')}\n\n${text}\n`;
});
writeFileSync('dist/NOTICES.md', `# Software bundled into this folder\n\n${notices.join('\n')}`);
