// The edits of one inline edit are one step of the editor's undo. A workspace edit is always a step of its own, so
// they go through the editor instead. Saving ends a step too, so the save after the first edit waits for the last.

import * as vscode from 'vscode';
import { canonical, toRange } from './editor';
import type { Range } from './protocol';

export interface GroupedEdit {
  undoGroup?: string;
  edit: {
    documentChanges?: {
      textDocument?: { uri: string; version: number | null };
      edits?: { range: Range; newText: string }[];
    }[];
  };
}

/** For each document, the group that edited it last and the version that this led to. */
const steps = new WeakMap<vscode.TextDocument, { group: string; version: number; saveIsDue: boolean }>();

function openStep(document: vscode.TextDocument) {
  const step = steps.get(document);
  return step?.version === document.version ? step : undefined;
}

/** Returns nothing for an edit that has to be applied in the usual way. */
export async function applyInGroup({ undoGroup, edit }: GroupedEdit): Promise<{ applied: boolean } | undefined> {
  const [{ textDocument, edits } = {}, ...others] = edit.documentChanges ?? [];
  if (!undoGroup || !textDocument || !edits || others.length > 0) return undefined;
  const editor = vscode.window.visibleTextEditors.find(
    ({ document }) => document.uri.toString() === canonical(textDocument.uri),
  );
  if (!editor) return undefined;
  const { document } = editor;
  if (document.version !== (textDocument.version ?? document.version)) return { applied: false };
  const earlier = openStep(document);
  const applied = await editor.edit(
    (builder) => edits.forEach(({ range, newText }) => builder.replace(toRange(range), newText)),
    { undoStopBefore: earlier?.group !== undoGroup, undoStopAfter: false },
  );
  if (applied)
    steps.set(document, { group: undoGroup, version: document.version, saveIsDue: earlier?.saveIsDue ?? false });
  return { applied };
}

/** Reports whether a save can wait. A second request cannot, as a command is then about to read the file. */
export function putOffSave(document: vscode.TextDocument): boolean {
  const step = openStep(document);
  if (!step || step.saveIsDue) return false;
  step.saveIsDue = true;
  return true;
}

/** Makes the saves that waited, unless the user has typed since. */
export async function endGroups(): Promise<void> {
  for (const document of vscode.workspace.textDocuments) {
    const isDue = openStep(document)?.saveIsDue;
    steps.delete(document);
    if (isDue) await document.save();
  }
}
