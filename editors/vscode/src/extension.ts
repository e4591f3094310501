// The extension starts the server, forwards what the user asks for, and draws what comes back. The server decides.

import * as vscode from 'vscode';
import { Approvals } from './approvals';
import { Chat } from './chat';
import { registerCommands, viewActions, type Parts } from './commands';
import { Diagnostics } from './diagnostics';
import { Diffs } from './diffs';
import { save, watchActiveFile } from './editor';
import { Jobs } from './jobs';
import { lookup } from './lookup';
import { markHunks } from './marks';
import { attempt } from './notify';
import type { Question, Review as Listing } from './protocol';
import { Review } from './review';
import { Server } from './server';
import { showStatus } from './status';
import { Store } from './store';
import { Suggestions } from './suggestions';
import { plain } from './text';
import { putOffSave } from './undoGroups';
import { View } from './view';

let shutDown: (() => Promise<unknown>) | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel('agent-ls', { log: true });
  const workspace = vscode.workspace.workspaceFolders?.[0]?.uri.toString() ?? '';
  const store = new Store(context.globalStorageUri.fsPath, workspace, log);
  const view = new View();
  const diagnostics = new Diagnostics();
  const review = new Review(view);
  const suggestions = new Suggestions();
  const server: Server = new Server(context, log, (client) => {
    review.reset();
    suggestions.serve(client);
    client.onRequest('agent/approve', (question: Question, token: vscode.CancellationToken) => {
      // The chat's own questions wait behind a badge. One from a code action would not be looked for there.
      if (!view.isReady || !chat.find(question.conversationId)) void view.reveal();
      return approvals.ask(question, token);
    });
    client.onRequest('agent/save', ({ uris }: { uris: string[] }) => save(uris, putOffSave));
    client.onRequest('agent/diagnostics', ({ uris }: { uris?: string[] }) => diagnostics.answer(uris));
    client.onRequest('agent/lookup', lookup);
    client.onNotification('agent/didChangeReview', (listing: Listing) => review.show(listing));
    client.onNotification('agent/didChangeFiles', () => view.post({ type: 'filesChanged' }));
  });
  const diffs = new Diffs(server);
  const approvals: Approvals = new Approvals(view, diffs);
  const chat: Chat = new Chat(server, view, store);
  const jobs = new Jobs(server, view);
  const parts = { approvals, chat, diffs, jobs, log, review, secrets: context.secrets, server, store, view };
  const reconfigure = () => server.status.failure === undefined && attempt(() => server.configure());
  let model: string | undefined;

  context.subscriptions.push(
    log,
    view.register(context, viewActions(parts)),
    registerCommands(parts),
    diffs.register(review),
    jobs,
    diagnostics.register(),
    suggestions.register(),
    markHunks(review),
    showStatus(view),
    watchActiveFile((activeFile) => view.update({ activeFile })),
    view.onShow(() => chat.draw()),
    server.onStart(() => attempt(() => Promise.all([chat.restore(), fetchLists(parts)]))),
    server.onLost(() => approvals.withdrawAll()),
    server.onEvent(({ type }) => type === 'toolResult' && jobs.refresh()),
    server.onStatus((status) => {
      // A choice made with /model ends when the user picks another in the settings.
      if (status.model && status.model !== model) chat.shown.model &&= status.model;
      model = status.model ?? model;
      chat.draw();
      if (status.failure) void offerFixes(status.failure);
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

async function fetchLists({ review, server, store, view }: Parts): Promise<void> {
  for (const addTurnId of (await store.get('turnsToReview')) ?? []) {
    // The turn may have expired since.
    await server.request('agent/review', { addTurnId }).catch(() => undefined);
    store.set('turnsToReview', []);
  }
  review.show(await server.request('agent/review', {}));
  const { providers } = await server.request('agent/listProviders', {});
  view.update({ providers: providers.filter(({ featured }) => featured) });
}

async function offerFixes(failure: string): Promise<void> {
  const fixes = [
    { title: 'Open Settings', command: 'agentLs.openSettings' },
    { title: 'Show Log', command: 'agentLs.showLog' },
  ];
  const fix = await vscode.window.showErrorMessage(plain(failure), ...fixes);
  if (fix) await vscode.commands.executeCommand(fix.command);
}
