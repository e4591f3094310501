import * as vscode from 'vscode';
import type { Diffs } from './diffs';
import { canonical, nameOf } from './editor';
import type { TurnReview } from './messages';
import { attempt, inform } from './notify';
import type { AgentEvent, Change, Hunk, Selection, UndoResult } from './protocol';
import type { Server } from './server';
import type { Store } from './store';
import { diffStat, messageOf, plain } from './text';
import type { View } from './view';

const maxTurns = 30;
const typingPauseMs = 200;

export interface OpenHunk extends Hunk {
  turnId: string;
  uri: string;
}

/** The changes of recent turns, as the server last located them. */
export class Review {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;
  /** Oldest first. */
  private readonly turns = new Map<string, Change[]>();
  private readonly stale = new Set<string>();
  /** By file, the turn that changed it last. After a Revert, Ctrl+Z there can bring a hunk back. */
  private readonly lastChangedBy = new Map<string, string>();
  private refreshing = Promise.resolve();
  private typing?: NodeJS.Timeout;

  constructor(
    private readonly server: Server,
    private readonly view: View,
    private readonly store: Store,
    private readonly diffs: Diffs,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  /** Turns to a conversation's changes, and to those of the `others`. */
  async resume(events: AgentEvent[], others: string[] = []): Promise<void> {
    const turnIds = new Set<string>();
    let turnId = '';
    for (const event of events) {
      if (event.type === 'start') turnId = event.turnId;
      if (event.type === 'toolResult' && event.result.changes?.length) turnIds.add(turnId);
    }
    await this.refreshing;
    this.turns.clear();
    this.lastChangedBy.clear();
    this.stale.clear();
    await this.refresh([...turnIds, ...others].slice(-maxTurns));
  }

  filesChanged(turnId: string, uris: string[]): Promise<void> {
    for (const uri of uris) this.lastChangedBy.set(canonical(uri), turnId);
    return this.refresh([...uris.flatMap((uri) => this.turnsOf(canonical(uri))), turnId]);
  }

  /** Has the server locate a document's hunks again once the typing pauses. */
  documentChanged(uri: vscode.Uri): void {
    const turnIds = this.turnsOf(uri.toString());
    if (turnIds.length === 0) return;
    for (const turnId of turnIds) this.stale.add(turnId);
    clearTimeout(this.typing);
    this.typing = setTimeout(() => void this.refresh([]), typingPauseMs);
  }

  /** The hunks that are neither kept nor changed since. */
  openHunks(): OpenHunk[] {
    return [...this.turns].flatMap(([turnId, changes]) =>
      changes.flatMap(({ uri, hunks }) => (hunks ?? []).filter(isOpen).map((hunk) => ({ ...hunk, turnId, uri }))),
    );
  }

  async show(turnId: string, uri: string): Promise<void> {
    const change = this.turns.get(turnId)?.find((candidate) => candidate.uri === uri);
    if (!change) return;
    if ((change.diff !== '' && change.before !== undefined) || (change.kind === 'create' && !change.directory))
      await this.diffs.showApplied(change);
    else if (change.kind !== 'delete')
      await vscode.commands.executeCommand(
        change.directory ? 'revealInExplorer' : 'vscode.open',
        vscode.Uri.parse(uri),
      );
  }

  async keep(selection: Selection): Promise<void> {
    await this.server.request('agent/keep', selection);
    if (selection.turnId) await this.refresh([selection.turnId]);
  }

  async restore(way: 'undo' | 'redo', selection: Selection): Promise<void> {
    const result = await this.server.request(`agent/${way}`, selection);
    const { restored, conflicts, notes = [], message = `There is nothing to ${way}.` } = result;
    if (conflicts.length > 0) void attempt(() => this.warnOfConflicts(way, result));
    else if (notes.length > 0 || restored.length === 0) inform(message);
  }

  private async warnOfConflicts(way: 'undo' | 'redo', { turnId, conflicts, message = '' }: UndoResult): Promise<void> {
    const offers = conflicts.some(({ canForce }) => canForce) ? [way === 'undo' ? 'Revert anyway' : 'Redo anyway'] : [];
    if (await vscode.window.showWarningMessage(plain(message), ...offers))
      await this.restore(way, { turnId, hunkIds: conflicts.flatMap(({ hunkIds = [] }) => hunkIds), force: true });
  }

  /** The turns with hunks in a file that are not kept, conflicts included, newest first. */
  turnsInFile(uri: vscode.Uri | undefined): Selection[] {
    const file = uri?.toString() ?? '';
    const isUnkept = (change: Change) => change.uri === file && change.hunks?.some(({ kept }) => !kept);
    return [...this.turns]
      .filter(([, changes]) => changes.some(isUnkept))
      .reverse()
      .map(([turnId]) => ({ turnId, uris: [file] }));
  }

  private turnsOf(uri: string): string[] {
    return [...this.turns]
      .filter(
        ([turnId, changes]) => this.lastChangedBy.get(uri) === turnId || changes.some((change) => change.uri === uri),
      )
      .map(([turnId]) => turnId);
  }

  private refresh(turnIds: string[]): Promise<void> {
    for (const turnId of turnIds) this.stale.add(turnId);
    return (this.refreshing = this.refreshing.then(async () => {
      for (const turnId of this.stale) {
        this.stale.delete(turnId);
        try {
          const { changes } = await this.server.request('agent/changes', { turnId });
          this.turns.set(
            turnId,
            changes.map((change) => ({ ...change, uri: canonical(change.uri) })),
          );
        } catch (error) {
          this.turns.delete(turnId);
          this.log.warn(`Listing the changes of a turn: ${messageOf(error)}`);
        }
      }
      this.publish();
    }));
  }

  private publish(): void {
    for (const turnId of [...this.turns.keys()].slice(0, -maxTurns)) this.turns.delete(turnId);
    const reviews = [...this.turns].map(([turnId, changes]) => summarize(turnId, changes));
    this.store.set(
      'turnsToReview',
      reviews.filter(({ reviewed }) => !reviewed).map(({ turnId }) => turnId),
    );
    this.view.update({ reviews });
    this.changed.fire();
  }
}

const isOpen = (hunk: Hunk) => !hunk.kept && !hunk.conflict;

function summarize(turnId: string, changes: Change[]): TurnReview {
  return {
    turnId,
    files: changes.map(({ uri, kind, diff, files, observed }) => ({
      uri,
      name: nameOf(uri),
      kind,
      ...diffStat(diff),
      ...(files && { files }),
      ...(observed && { observed }),
    })),
    ...(changes.at(-1)?.more && { more: changes.at(-1)?.more }),
    reviewed: !changes.some(({ hunks }) => hunks?.some(isOpen)),
  };
}
