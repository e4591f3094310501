import { execFile } from 'node:child_process';
import { chmod } from 'node:fs/promises';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { promisify } from 'node:util';
import { configuration } from './settings';

const versionTimeoutMs = 20_000;

/** Returns a server that runs on this machine, or throws an error that names the fix. */
export async function findBinary(extensionPath: string): Promise<string> {
  const chosen = configuration()
    .get<string>('path')
    ?.trim()
    .replace(/^~(?=[\\/])/, homedir);
  if (chosen) {
    const fix = 'Correct the setting agent-ls.path, or clear it to use the bundled server.';
    if (!isAbsolute(chosen)) throw new Error(`${chosen} is not an absolute path. ${fix}`);
    return check(chosen, fix);
  }
  const bundled = join(extensionPath, 'bin', process.platform === 'win32' ? 'agent-ls.exe' : 'agent-ls');
  // Some ways of unpacking lose the mode. In a read-only installation the check decides.
  await chmod(bundled, 0o755).catch(() => undefined);
  return check(
    bundled,
    `Install agent-ls-${process.platform}-${process.arch}.vsix, or set agent-ls.path to a server for this machine.`,
  );
}

async function check(binary: string, fix: string): Promise<string> {
  try {
    await promisify(execFile)(binary, ['version'], { timeout: versionTimeoutMs, cwd: homedir(), windowsHide: true });
    return binary;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const cause = code === 'ENOENT' ? 'does not exist' : code === 'EACCES' ? 'is not executable' : 'does not run';
    throw new Error(`${binary} ${cause}. ${fix}`, { cause: error });
  }
}
