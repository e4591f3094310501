// Compiles test/*.KIND.ts and runs them one at a time. Further arguments narrow that to files whose names hold one,
// and those that start with -- go to Node, as --test-name-pattern=TEXT does.

import { spawnSync } from 'node:child_process';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import process from 'node:process';
import { build } from 'esbuild';
import { root } from './build.mjs';

const options = process.argv.slice(2).filter((arg) => arg.startsWith('--'));
const [kind, ...filters] = process.argv.slice(2).filter((arg) => !options.includes(arg));
const names = readdirSync(join(root, 'test')).filter(
  (name) => name.endsWith(`.${kind}.ts`) && (filters.length === 0 || filters.some((filter) => name.includes(filter))),
);
if (names.length === 0) throw new Error(`No ${kind} file matches ${filters.join(' or ')}.`);
const outdir = join(root, 'dist', 'test');
rmSync(outdir, { recursive: true, force: true });
await build({
  entryPoints: names.map((name) => join(root, 'test', name)),
  outdir,
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  outExtension: { '.js': '.mjs' },
  sourcemap: 'inline',
});
const files = names.map((name) => join(outdir, name.replace(/ts$/, 'mjs')));
const args = ['--enable-source-maps', '--test', '--test-concurrency=1', '--test-reporter=spec', ...options, ...files];
process.exitCode = spawnSync(process.execPath, args, { cwd: root, stdio: 'inherit' }).status ?? 1;
