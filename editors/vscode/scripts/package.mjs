// Makes agent-ls-TARGET.vsix, with the server inside.

import { execFileSync } from 'node:child_process';
import console from 'node:console';
import {
  chmodSync,
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import process from 'node:process';
import { parseArgs } from 'node:util';
import { createVSIX } from '@vscode/vsce';
import { bundle, root } from './build.mjs';
import { notices } from './notices.mjs';

const targets = ['linux-x64', 'linux-arm64', 'darwin-x64', 'darwin-arm64', 'win32-x64', 'win32-arm64'];
const repository = join(root, '..', '..');
const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

function readOptions() {
  const text = (value) => ({ type: 'string', default: value });
  const { values } = parseArgs({
    options: {
      target: text(`${process.platform}-${process.arch}`),
      binary: text(''),
      version: text(manifest.version),
      out: text(''),
    },
  });
  const version = values.version.replace(/^v/, '');
  // npm runs scripts in the package's folder, and a path means what it did where it was typed.
  const path = (value) => value && resolve(process.env.INIT_CWD ?? '.', value);
  if (!targets.includes(values.target)) throw new Error(`--target must be one of ${targets.join(', ')}.`);
  if (!/^\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?$/.test(version)) throw new Error('--version must look like 1.2.3.');
  if (values.binary && !existsSync(path(values.binary)))
    throw new Error(`--binary: ${path(values.binary)} does not exist.`);
  return { target: values.target, version, binary: path(values.binary), out: path(values.out) || root };
}

function addServer(stage, { target, version, binary }) {
  const [os, arch] = target.split('-');
  const server = join(stage, 'bin', os === 'win32' ? 'agent-ls.exe' : 'agent-ls');
  mkdirSync(join(stage, 'bin'));
  if (binary) {
    copyFileSync(binary, server);
  } else {
    const env = {
      ...process.env,
      CGO_ENABLED: '0',
      GOOS: os === 'win32' ? 'windows' : os,
      GOARCH: arch === 'x64' ? 'amd64' : arch,
    };
    const args = ['build', '-trimpath', '-ldflags', `-s -w -X main.version=${version}`, '-o', server, './cmd/agent-ls'];
    execFileSync('go', args, { cwd: repository, env, stdio: 'inherit' });
  }
  chmodSync(server, 0o755);
}

/** A release writes the notices once, for all of its binaries. Otherwise they are written anew. */
function addServerNotices(stage, { binary }) {
  const name = 'THIRD_PARTY_NOTICES.md';
  if (!binary || !existsSync(join(repository, name)))
    execFileSync('go', ['run', './release', 'notices'], { cwd: repository, stdio: 'inherit' });
  copyFileSync(join(repository, name), join(stage, name));
}

async function addExtension(stage, version) {
  writeFileSync(join(stage, 'BUNDLED_NOTICES.txt'), notices(await bundle(join(stage, 'dist'))));
  const shipped = {
    ...manifest,
    version,
    scripts: undefined,
    prettier: undefined,
    dependencies: undefined,
    devDependencies: undefined,
  };
  writeFileSync(join(stage, 'package.json'), JSON.stringify(shipped, null, 2));
  writeFileSync(join(stage, '.vscodeignore'), '');
  // VS Code's page for an extension can follow no relative link and show no relative image.
  const readme = readFileSync(join(root, 'README.md'), 'utf8')
    .replace(/^!\[.*\n(\n\*.*\*\n)?/gm, '')
    .replace(/\[([^\]]+)\]\((?!https:)[^)]+\)/g, '$1');
  writeFileSync(join(stage, 'README.md'), readme);
  for (const icon of ['icon.png', 'icon.svg']) cpSync(join(root, 'media', icon), join(stage, 'media', icon));
  copyFileSync(join(repository, 'LICENSE'), join(stage, 'LICENSE'));
}

const stage = mkdtempSync(join(tmpdir(), 'agent-ls-vsix-'));
try {
  const options = readOptions();
  await addExtension(stage, options.version);
  addServerNotices(stage, options);
  addServer(stage, options);
  mkdirSync(options.out, { recursive: true });
  const packagePath = join(options.out, `agent-ls-${options.target}.vsix`);
  await createVSIX({
    cwd: stage,
    packagePath,
    target: options.target,
    dependencies: false,
    allowMissingRepository: true,
  });
} catch (error) {
  console.error(
    error.path === 'go'
      ? "Go is not on the PATH. Install it, or pass --binary and put that server's THIRD_PARTY_NOTICES.md in the repository's root."
      : error.message,
  );
  process.exitCode = 1;
} finally {
  rmSync(stage, { recursive: true, force: true });
}
