import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, realpathSync } from 'node:fs';
import { delimiter, join } from 'node:path';

export function findProgram(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const found = names.flatMap((name) => folders.map((folder) => join(folder, name))).find((path) => existsSync(path));
  return found && realpathSync(found);
}

export const chromiumPath = findProgram('chromium', 'chromium-browser', 'google-chrome');

/** The `skip` option for tests that need these programs. With AGENT_LS_NO_SKIP, a missing one is an error. */
export function unless(...programs: string[]): string | false {
  const missing = programs.filter((name) => !(name === 'chromium' ? chromiumPath : findProgram(name)));
  if (missing.length === 0) return false;
  const message = `not on the PATH: ${missing.join(', ')}`;
  if (process.env.AGENT_LS_NO_SKIP) throw new Error(message);
  return message;
}

export interface Service {
  url: string;
  stop: () => Promise<void>;
}

/** Starts a server in a process group of its own, and waits until it prints its address. */
export async function startService(program: string, args: string[], options: SpawnOptions = {}): Promise<Service> {
  const child = spawn(program, args, { ...options, detached: true });
  const kill = () => killGroup(child);
  process
    .once('exit', kill)
    .once('SIGINT', () => process.exit(130))
    .once('SIGTERM', () => process.exit(143));
  const exited = once(child, 'exit');
  let output = '';
  const url = await new Promise<string>((resolve, reject) => {
    const read = (chunk: Buffer) => {
      output += chunk.toString();
      const address = /http:\/\/127\.0\.0\.1:\d+(?=\D)/.exec(output);
      if (address) resolve(address[0]);
    };
    child.stdout?.on('data', read);
    child.stderr?.on('data', read);
    exited.then(() => reject(new Error(`${program} ended: ${output}`)), reject);
  });
  const stop = async () => {
    process.off('exit', kill);
    kill();
    await exited;
  };
  return { url, stop };
}

function killGroup({ pid, exitCode, signalCode }: ChildProcess): void {
  if (pid && exitCode === null && signalCode === null) process.kill(-pid, 'SIGKILL');
}

/** Retries an assertion about something that sends no event, such as a file or the editor's text. */
export async function eventually<T>(check: () => T | Promise<T>, timeoutMs = 30_000): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  }
}
