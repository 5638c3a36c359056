// Builds the web app into dist/web, as src/gateway/site.ts expects it. Returns esbuild's results.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { relative } from 'node:path';
import { gzipSync } from 'node:zlib';

const OUT = 'dist/web';

function emit(name, bytes) {
  if (name.endsWith('.png')) writeFileSync(`${OUT}/${name}`, bytes);
  else writeFileSync(`${OUT}/${name}.gz`, gzipSync(bytes, { level: 9 }));
}

export async function buildWeb(build) {
  const common = { bundle: true, minify: true, metafile: true, write: false, charset: 'utf8', logLevel: 'warning' };
  const app = await build({
    ...common,
    entryPoints: { app: 'src/web/main.tsx', style: 'src/web/style/index.css' },
    format: 'esm',
    target: 'es2023',
    splitting: true,
    outdir: `${OUT}/assets`,
    entryNames: '[name]-[hash]',
  });
  mkdirSync(`${OUT}/assets`, { recursive: true });
  for (const { path, contents } of app.outputFiles) emit(relative(OUT, path), contents);

  const { outputs } = app.metafile;
  const named = (start) => Object.keys(outputs).find((path) => path.startsWith(`${OUT}/assets/${start}-`));
  const imported = (path) =>
    outputs[path].imports.flatMap(({ kind, path: next }) => (kind === 'import-statement' ? [next, ...imported(next)] : []));
  const [style, script, ...chunks] = [...new Set([named('style'), named('app'), ...imported(named('app'))])].map((path) =>
    relative(OUT, path),
  );
  const tags = [
    `<link rel="stylesheet" href="${style}">`,
    `<script type="module" src="${script}"></script>`,
    ...chunks.map((chunk) => `<link rel="modulepreload" href="${chunk}">`),
  ];
  for (const name of readdirSync('src/web/public')) {
    const bytes = readFileSync(`src/web/public/${name}`);
    emit(name, name === 'index.html' ? String(bytes).replace('<!-- assets -->', tags.join('\n    ')) : bytes);
  }

  const define = { FIRST_PAGE: JSON.stringify(['./', 'icon.svg', style, script, ...chunks]) };
  const worker = await build({ ...common, entryPoints: ['src/web/worker/worker.ts'], define });
  emit('worker.js', worker.outputFiles[0].contents);
  return [app, worker];
}
