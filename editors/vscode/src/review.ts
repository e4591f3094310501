import * as vscode from 'vscode';
import { canonical } from './editor';
import type { Review as Listing, ReviewFile } from './protocol';
import type { View } from './view';

/** The changes that are neither kept nor reverted, as the server last listed them. */
export class Review {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;
  files: ReviewFile[] = [];
  private revision = 0;

  constructor(private readonly view: View) {}

  /** A new server counts its lists from the start. */
  reset(): void {
    this.revision = 0;
  }

  show({ revision, files, more }: Listing): void {
    if (revision < this.revision) return;
    this.revision = revision;
    this.files = files.map((file) => ({ ...file, uri: canonical(file.uri) }));
    this.view.update({ review: { files: this.files.map((file) => ({ ...file, hunks: undefined })), more } });
    this.changed.fire();
  }

  fileAt(uri: vscode.Uri | string): ReviewFile | undefined {
    return this.files.find((file) => file.uri === uri.toString());
  }
}
