// Bundles the extension and its webview. As a program, it writes them to dist/ for a debugging session.

import { join } from 'node:path';
import process from 'node:process';
import { fileURLToPath, URL } from 'node:url';
import { build } from 'esbuild';

export const root = fileURLToPath(new URL('..', import.meta.url));

/** For each file that imports the API, esbuild would copy its hundreds of members at activation. This makes it one copy. */
const oneApiImport = {
  name: 'one-api-import',
  setup(plugin) {
    plugin.onResolve({ filter: /^vscode$/ }, ({ namespace, kind }) =>
      namespace === 'file' && kind === 'import-statement' ? { path: 'api', namespace: 'api' } : undefined,
    );
    plugin.onLoad({ filter: /^api$/, namespace: 'api' }, () => ({ contents: "export * from 'vscode';" }));
  },
};

/** Returns the files that went into the bundles. */
export async function bundle(outdir) {
  const common = { absWorkingDir: root, outdir, bundle: true, minify: true, metafile: true, logLevel: 'warning' };
  const results = await Promise.all([
    build({
      ...common,
      entryPoints: ['src/extension.ts', 'src/languageClient.ts'],
      platform: 'node',
      target: 'node20',
      external: ['vscode', './languageClient'],
      plugins: [oneApiImport],
      supported: { 'dynamic-import': false },
    }),
    build({
      ...common,
      entryPoints: [
        { in: 'webview/main.ts', out: 'webview' },
        { in: 'webview/styles/main.css', out: 'webview' },
      ],
      target: 'chrome122',
      loader: { '.ttf': 'file' },
    }),
  ]);
  return results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await bundle(join(root, 'dist'));
