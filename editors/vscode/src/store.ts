import { createHash } from 'node:crypto';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type * as vscode from 'vscode';
import type { CallLocation, Image, Mode } from './protocol';
import { messageOf } from './text';

interface Stored {
  conversationId: string;
  draft: string;
  images: Image[];
  removedChips: CallLocation[];
  /** The mode of the conversation in the view, where it has one of its own. */
  mode: Mode | null;
  effort: string;
  /** Only version 0.1 wrote this. The server keeps the list now. */
  turnsToReview: string[];
}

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
    this.folder = join(root, createHash('sha256').update(workspace).digest('hex').slice(0, 16));
    // Version 0.1 kept a copy of each message's attachments, which would outlast a deleted conversation.
    rm(join(this.folder, 'sent'), { recursive: true, force: true }).catch((error: unknown) =>
      log.warn(messageOf(error)),
    );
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

  flush(): Promise<void> {
    return this.writing;
  }

  private async write(key: keyof Stored): Promise<void> {
    const json = JSON.stringify(this.unwritten.get(key));
    this.unwritten.delete(key);
    const file = join(this.folder, `${key}.json`);
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await writeFile(`${file}.${process.pid}`, json, { mode: 0o600 });
    await rename(`${file}.${process.pid}`, file);
  }
}
