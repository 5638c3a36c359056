// Builds the two programs whose start a person waits for, as src/loader/main.ts expects them. Returns esbuild's results.
import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';

const PROGRAMS = { signalbox: 'src/cli/main.ts', daemon: 'src/daemon/main.ts' };
const OUT = 'dist/code';

/** `options` are esbuild's, for Node.js. */
export async function buildPrograms({ build, transform }, { banner, ...options }) {
  const split = await build({ ...options, entryPoints: PROGRAMS, outdir: OUT, write: false });
  const outputs = new Map(Object.entries(split.metafile.outputs).map(([path, output]) => [basename(path), output]));
  const importsOf = (name, kind) => outputs.get(name).imports.filter((each) => each.kind === kind);

  // V8 caches scripts, but esbuild splits only modules. So each chunk is turned into a function.
  const define = { 'import.meta.url': 'programUrl' };
  const functions = new Map();
  for (const { path, text } of split.outputFiles) {
    let { code } = await transform(text, { format: 'cjs', target: options.target, define });
    for (const later of importsOf(basename(path), 'dynamic-import')) {
      const name = later.external ? later.path : `./${basename(later.path)}`;
      code = code.replaceAll(`import("${name}")`, `loadLater("${name}")`);
    }
    functions.set(basename(path), `"./${basename(path)}"(module, require, loadLater, programUrl) {\n${code}}`);
  }

  mkdirSync(OUT, { recursive: true });
  for (const name of functions.keys()) {
    // A program's file also holds every chunk that it starts with.
    const held = new Set([name]);
    if (basename(name, '.js') in PROGRAMS)
      for (const each of held)
        for (const { path, external } of importsOf(each, 'import-statement')) if (!external) held.add(basename(path));
    writeFileSync(`${OUT}/${name}`, `"use strict";\n({\n${[...held].map((each) => functions.get(each)).join(',\n')}\n})\n`);
  }

  // It is a module by its name, but takes Node.js's own modules with `require`: `import` would load all their lazy parts too.
  const loaders = await build({
    ...options,
    ...{ format: 'cjs', splitting: false, define },
    entryPoints: Object.keys(PROGRAMS).map((out) => ({ in: 'src/loader/main.ts', out })),
    banner: { js: `#!/usr/bin/env node\n${banner.js}\nconst programUrl = import.meta.url;` },
  });
  chmodSync('dist/signalbox.js', 0o755);
  return [split, loaders];
}
