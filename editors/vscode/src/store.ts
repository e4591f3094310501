import { createHash } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type * as vscode from 'vscode';
import type { ContextItem, Image, Mode } from './protocol';
import { messageOf } from './text';

interface Stored {
  conversationId: string;
  draft: string;
  images: Image[];
  mode: Mode;
  turnsToReview: string[];
  /** What went with a turn, which the server does not give back. */
  [turn: `sent/${string}`]: ContextItem[];
}

const fileNameFor = (id: string) => createHash('sha256').update(id).digest('hex').slice(0, 16);

export const sentWith = (conversationId: string, turnId: string) =>
  `sent/${fileNameFor(conversationId)}/${fileNameFor(turnId)}` as const;

/**
 * What outlives a reload, a file for each value. VS Code's own workspace state reaches its disk seconds later,
 * and a browser tab that closes before then would lose the end of the draft.
 */
export class Store {
  private readonly folder: string;
  private readonly unwritten = new Map<keyof Stored, unknown>();
  private writing = Promise.resolve();

  constructor(
    root: string,
    workspace: string,
    private readonly log: Pick<vscode.LogOutputChannel, 'warn'>,
  ) {
    this.folder = join(root, fileNameFor(workspace));
  }

  async get<K extends keyof Stored>(key: K): Promise<Stored[K] | undefined> {
    await this.writing;
    try {
      return JSON.parse(await readFile(join(this.folder, `${key}.json`), 'utf8')) as Stored[K];
    } catch {
      return undefined;
    }
  }

  set<K extends keyof Stored>(key: K, value: Stored[K]): void {
    const queued = this.unwritten.has(key);
    this.unwritten.set(key, value);
    if (queued) return;
    this.writing = this.writing
      .then(() => this.write(key))
      .catch((error: unknown) => this.log.warn(`Saving the ${key}: ${messageOf(error)}`));
  }

  /** Drops what was sent in every conversation but these. */
  keepSent(conversationIds: string[]): void {
    const kept = new Set(conversationIds.map(fileNameFor));
    const sent = join(this.folder, 'sent');
    this.writing = this.writing
      .then(async () => {
        for (const name of await readdir(sent).catch(() => [])) {
          if (!kept.has(name)) await rm(join(sent, name), { recursive: true, force: true });
        }
      })
      .catch((error: unknown) => this.log.warn(`Deleting old attachments: ${messageOf(error)}`));
  }

  flush(): Promise<void> {
    return this.writing;
  }

  private async write(key: keyof Stored): Promise<void> {
    const json = JSON.stringify(this.unwritten.get(key));
    this.unwritten.delete(key);
    const file = join(this.folder, `${key}.json`);
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeFile(`${file}.${process.pid}`, json, { mode: 0o600 });
    await rename(`${file}.${process.pid}`, file);
  }
}
