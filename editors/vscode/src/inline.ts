import * as vscode from 'vscode';
import type { Chat } from './chat';
import { fromRange, isDocument } from './editor';
import type { Server } from './server';
import { plain } from './text';
import { endGroups } from './undoGroups';
import type { View } from './view';

const maxRemarkChars = 600;

/** Changes the selection, or the cursor's line, as the user says. Asking for it is the consent for that range. */
export async function inlineEdit(server: Server, chat: Chat, view: View): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!editor || !isDocument(editor.document.uri)) throw new Error('Open a file and select the code to edit.');
  if (server.status.model === '') return vscode.commands.executeCommand('agentLs.setUp');
  const message = await vscode.window.showInputBox({
    title: editor.selection.isEmpty ? 'Edit this line' : 'Edit the selection',
    placeHolder: 'What should change?',
  });
  if (!message?.trim()) return;
  const { document, selection } = editor;
  const uri = document.uri.toString();
  const range = fromRange(selection.isEmpty ? document.lineAt(selection.active).rangeIncludingLineBreak : selection);
  const options = { location: vscode.ProgressLocation.Notification, title: 'Agent', cancellable: true };
  const result = await vscode.window.withProgress(options, (progress, token) =>
    server
      .chat({ message, context: [{ uri }], editRange: { uri, range } }, token, (event) => {
        if (event.type === 'start') progress.report({ message: plain(`Asking ${event.model}`) });
        if (event.type === 'toolCall') progress.report({ message: plain(event.summary ?? event.tool) });
      })
      .catch((error: unknown) => {
        if (!token.isCancellationRequested) throw error;
      })
      .finally(endGroups),
  );
  if (!result || result.stopReason === 'denied') return;
  const { remark = '', changes } = result;
  if (changes.length > 0 && !remark) return;
  const start = remark.length > maxRemarkChars ? `${remark.slice(0, maxRemarkChars)}…` : remark;
  const text = changes.length > 0 ? start : `The agent changed nothing. ${start}`;
  if (!(await vscode.window.showInformationMessage(plain(text), 'Open in Chat'))) return;
  await chat.open(result.conversationId);
  await view.reveal();
}
