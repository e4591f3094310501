// What the chat needs of the editor: the active file, and places named in text.

import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { ActiveFile } from './messages';
import type { CallLocation, Range } from './protocol';
import type { Server } from './server';
import { splitLines } from './text';

export const isDocument = (uri: vscode.Uri) => uri.scheme === 'file' || uri.scheme === 'untitled';

export const nameOf = (uri: string) => vscode.workspace.asRelativePath(vscode.Uri.parse(uri));

/** The server and VS Code escape different characters, so URIs are compared in this form. */
export const canonical = (uri: string) => vscode.Uri.parse(uri).toString();

export function toRange({ start, end }: Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

/** VS Code's own ranges turn into arrays as JSON. */
export function fromRange({ start, end }: vscode.Range): Range {
  return { start: { line: start.line, character: start.character }, end: { line: end.line, character: end.character } };
}

export const isChatFile = (uri: vscode.Uri) => uri.path.endsWith('.chat.md');

function activeEditor(): vscode.TextEditor | undefined {
  return [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors].find(
    (editor) => editor && isDocument(editor.document.uri),
  );
}

export function watchActiveFile(report: (file: ActiveFile | undefined) => void): vscode.Disposable {
  let reported: string | undefined;
  const look = () => {
    const editor = activeEditor();
    const file =
      !editor || isChatFile(editor.document.uri)
        ? undefined
        : {
            uri: editor.document.uri.toString(),
            name: posix.basename(editor.document.uri.path),
            selection: editor.selection.isEmpty ? undefined : fromRange(editor.selection),
          };
    if (reported !== JSON.stringify(file)) report(file);
    reported = JSON.stringify(file);
  };
  look();
  const { window } = vscode;
  return vscode.Disposable.from(
    window.onDidChangeActiveTextEditor(look),
    window.onDidChangeVisibleTextEditors(look),
    window.onDidChangeTextEditorSelection(look),
  );
}

/** Opens `path` or `path:lines`. A model may have written it, and the server finds it only within the workspace. */
export async function openPath(server: Server, reference: string): Promise<void> {
  const { path, first } = splitLines(reference);
  const place = await server.request('agent/resolvePath', { reference: first ? `${path}:${first}` : path });
  if (!place.uri) {
    // Often a bare file name. A leading sign would turn the file search into another picker, such as the commands.
    await vscode.commands.executeCommand('workbench.action.quickOpen', reference.replace(/^[^\p{L}\p{N}]+|\s/gu, ''));
  } else if (place.directory) {
    await vscode.commands.executeCommand('revealInExplorer', vscode.Uri.parse(place.uri));
  } else {
    const selection = place.range && toRange({ start: place.range.start, end: place.range.start });
    await vscode.commands.executeCommand('vscode.open', vscode.Uri.parse(place.uri), { selection });
  }
}

export function openLocation(server: Server, { uri, range }: CallLocation): Promise<void> {
  const path = vscode.Uri.parse(uri).fsPath;
  return openPath(server, range ? `${path}:${range.start.line + 1}` : path);
}

export async function insert(text: string): Promise<void> {
  const editor = activeEditor();
  if (!editor) {
    await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ content: text }));
    return;
  }
  if (!(await editor.edit((edit) => edit.replace(editor.selection, text))))
    throw new Error('The editor refused the text. Is the file read-only?');
  await vscode.window.showTextDocument(editor.document, editor.viewColumn);
}

export async function save(
  uris: string[],
  canWait: (document: vscode.TextDocument) => boolean,
): Promise<{ saved: string[] }> {
  const saved: string[] = [];
  for (const uri of uris) {
    const document = vscode.workspace.textDocuments.find((open) => open.uri.toString() === canonical(uri));
    // Saving an untitled document would open a dialog.
    if (!document || document.isUntitled || canWait(document)) continue;
    if (!document.isDirty || (await document.save())) saved.push(uri);
  }
  return { saved };
}
