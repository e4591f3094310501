import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { startService, type Service } from './programs';

export interface Step {
  text?: string;
  reasoning?: string;
  calls?: { name: string; arguments: object }[];
  hold?: boolean;
  status?: number;
  error?: string;
}

export const call = (name: string, args: object): Step => ({ calls: [{ name, arguments: args }] });

export const edit = (path: string, ...pairs: [string, string][]) =>
  call('file_edit', { path, edits: pairs.map(([old_text, new_text]) => ({ old_text, new_text })) });

/** The scripted provider of internal/testing/llmtest. */
export class Model {
  private constructor(readonly service: Service) {}

  static async start(folder: string): Promise<Model> {
    const binary = join(folder, 'scripted');
    // With the flags of the extension's own binary, the two share their compiled packages.
    execFileSync('go', ['build', '-trimpath', '-o', binary, './internal/testing/llmtest/scripted'], {
      cwd: '../..',
      env: { ...process.env, CGO_ENABLED: '0' },
      stdio: 'inherit',
    });
    return new Model(await startService(binary, ['-stdin']));
  }

  async script(...steps: Step[]): Promise<void> {
    await this.control('POST', 'steps', steps);
  }

  /** Sets the completions, by the text that the prefix ends in. */
  async suggest(byEnding: Record<string, string>): Promise<void> {
    await this.control('POST', 'suggestions', byEnding);
  }

  /** The prefix of each request for a completion. */
  async infills(): Promise<string[]> {
    return ((await this.control('GET', 'infills')) as { Prefix: string }[]).map(({ Prefix }) => Prefix);
  }

  async release(): Promise<void> {
    await this.control('POST', 'release');
  }

  async reset(): Promise<void> {
    const faults = await this.control('GET', 'faults');
    await this.control('POST', 'reset');
    assert.deepEqual(faults, []);
  }

  /** The messages of the nth request since the last reset, each as JSON. */
  async request(n: number): Promise<string[]> {
    const requests = (await this.control('GET', `requests?wait=${n}`)) as { messages: unknown[] }[];
    return requests[n - 1]?.messages.map((message) => JSON.stringify(message)) ?? [];
  }

  async lastMessage(n: number): Promise<string> {
    return (await this.request(n)).at(-1) ?? '';
  }

  private async control(method: string, path: string, body?: unknown): Promise<unknown> {
    const response = await fetch(`${this.service.url}/control/${path}`, {
      method,
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(30_000),
    });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }
}
