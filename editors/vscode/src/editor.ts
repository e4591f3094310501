// What the chat needs of the editor: the active file, and places named in text.

import { isAbsolute, posix } from 'node:path';
import * as vscode from 'vscode';
import type { ActiveFile } from './messages';
import type { CallLocation, Range } from './protocol';
import { lineSpan, mention, splitLines } from './text';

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

/** Names a file, or some of its lines, as the server finds it in a message. */
export function mentionOf(uri: vscode.Uri, range?: Range): string {
  const inFirstFolder = vscode.workspace.getWorkspaceFolder(uri)?.index === 0;
  const path = mention(inFirstFolder ? vscode.workspace.asRelativePath(uri, false) : uri.fsPath);
  if (!range) return path;
  const { first, last } = lineSpan(range);
  return `${path}:${first}-${last}`;
}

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

/** Finds `path` or `path:lines` in the workspace. A model wrote it, so nothing outside is touched. */
export async function locate(reference: string) {
  const { path, first, last } = splitLines(reference);
  const folders = vscode.workspace.workspaceFolders ?? [];
  const candidates = isAbsolute(path)
    ? [vscode.Uri.joinPath(vscode.Uri.file(path), '.')]
    : folders.map((folder) => vscode.Uri.joinPath(folder.uri, path));
  const range = first && last ? fromRange(new vscode.Range(first - 1, 0, last, 0)) : undefined;
  for (const uri of candidates.filter((candidate) => vscode.workspace.getWorkspaceFolder(candidate))) {
    const stat = await vscode.workspace.fs.stat(uri).then(undefined, () => undefined);
    if (stat) return { uri, range, isFolder: (stat.type & vscode.FileType.Directory) !== 0 };
  }
  return undefined;
}

export async function openPath(reference: string): Promise<void> {
  const place = await locate(reference);
  if (!place) {
    // Often a bare file name. A leading sign would turn the file search into another picker, such as the commands.
    await vscode.commands.executeCommand('workbench.action.quickOpen', reference.replace(/^[^\p{L}\p{N}]+|\s/gu, ''));
  } else if (place.isFolder) {
    await vscode.commands.executeCommand('revealInExplorer', place.uri);
  } else {
    const selection = place.range && toRange({ start: place.range.start, end: place.range.start });
    await vscode.commands.executeCommand('vscode.open', place.uri, { selection });
  }
}

export function openLocation({ uri, range }: CallLocation): Promise<void> {
  const path = vscode.Uri.parse(uri).fsPath;
  return openPath(range ? `${path}:${range.start.line + 1}` : path);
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

export async function save(uris: string[]): Promise<{ saved: string[] }> {
  const saved: string[] = [];
  for (const uri of uris) {
    const document = vscode.workspace.textDocuments.find((open) => open.uri.toString() === canonical(uri));
    // Saving an untitled document would open a dialog.
    if (document && !document.isUntitled && (!document.isDirty || (await document.save()))) saved.push(uri);
  }
  return { saved };
}
