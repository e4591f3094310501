// The extension starts the server, forwards what the user asks for, and draws what comes back. The server decides.

import * as vscode from 'vscode';
import { Approvals } from './approvals';
import { Chat } from './chat';
import { registerCommands, viewActions } from './commands';
import { Diagnostics } from './diagnostics';
import { Diffs } from './diffs';
import { save, watchActiveFile } from './editor';
import { lookup } from './lookup';
import { markHunks } from './marks';
import { attempt } from './notify';
import type { Question } from './protocol';
import { Review } from './review';
import { Server } from './server';
import { featuredProviders } from './setup';
import { showStatus } from './status';
import { Store } from './store';
import { plain } from './text';
import { View } from './view';

let shutDown: (() => Promise<unknown>) | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel('agent-ls', { log: true });
  const workspace = vscode.workspace.workspaceFolders?.[0]?.uri.toString() ?? '';
  const store = new Store(context.globalStorageUri.fsPath, workspace, log);
  const view = new View();
  const diffs = new Diffs();
  const diagnostics = new Diagnostics();
  const approvals = new Approvals(view, diffs);
  const server = new Server(context, log, (client) => {
    client.onRequest('agent/approve', (question: Question, token: vscode.CancellationToken) => {
      // The chat's own questions wait behind a badge. One from a code action would not be looked for there.
      if (!view.isReady || !chat.running || question.conversationId !== chat.conversationId) void view.reveal();
      return approvals.ask(question, token);
    });
    client.onRequest('agent/save', ({ uris }: { uris: string[] }) => save(uris));
    client.onRequest('agent/diagnostics', ({ uris }: { uris?: string[] }) => diagnostics.answer(uris));
    client.onRequest('agent/lookup', lookup);
    client.onNotification('agent/didChangeFiles', ({ turnId, uris }: { turnId: string; uris: string[] }) =>
      review.filesChanged(turnId, uris),
    );
  });
  const review: Review = new Review(server, view, store, diffs, log);
  const chat: Chat = new Chat(server, view, store, review);
  const parts = { approvals, chat, log, review, secrets: context.secrets, server, store, view };
  const reconfigure = () => server.status.failure === undefined && attempt(() => server.configure());

  view.update({ providers: featuredProviders });
  context.subscriptions.push(
    log,
    view.register(context, viewActions(parts)),
    registerCommands(parts),
    diffs.register(),
    diagnostics.register(),
    markHunks(review),
    showStatus(view),
    watchActiveFile((activeFile) => view.update({ activeFile })),
    server.onStart(() => attempt(() => chat.restore())),
    server.onLost(() => approvals.withdrawAll()),
    server.onStatus(({ model, mode: defaultMode = 'agent', failure }) => {
      view.update({
        model: chat.modelGiven(model),
        defaultMode,
        failure: failure ? { message: failure, fix: 'restart' } : undefined,
      });
      if (failure) void offerFixes(failure);
    }),
    context.secrets.onDidChange(reconfigure),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration('agent-ls.path')) void server.restart();
      else if (change.affectsConfiguration('agent-ls')) void reconfigure();
    }),
  );
  shutDown = () => Promise.all([store.flush(), server.stop()]);
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await shutDown?.();
}

async function offerFixes(failure: string): Promise<void> {
  const fixes = [
    { title: 'Open Settings', command: 'agentLs.openSettings' },
    { title: 'Show Log', command: 'agentLs.showLog' },
  ];
  const fix = await vscode.window.showErrorMessage(plain(failure), ...fixes);
  if (fix) await vscode.commands.executeCommand(fix.command);
}
