// Everything that the user can ask for, from the palette and from the view. The server owns the ids `agent-ls.*`.

import * as vscode from 'vscode';
import type { Approvals } from './approvals';
import type { Chat } from './chat';
import { questionOf } from './diffs';
import { insert, mentionOf, openLocation, openPath } from './editor';
import { compact, revokeAllowances, showHistory } from './history';
import { inlineEdit } from './inline';
import { showJobs } from './jobs';
import { hunkAtCursor, turnsInFile } from './marks';
import { viewCommands, type Actions } from './messages';
import { attempt } from './notify';
import type { Decision, Range, Selection } from './protocol';
import type { Review } from './review';
import type { Server } from './server';
import { forgetKey, pickModel, setUp } from './setup';
import type { Store } from './store';
import type { View } from './view';

export interface Parts {
  approvals: Approvals;
  chat: Chat;
  log: vscode.LogOutputChannel;
  review: Review;
  secrets: vscode.SecretStorage;
  server: Server;
  store: Store;
  view: View;
}

export function registerCommands({ approvals, chat, log, review, secrets, server, view }: Parts): vscode.Disposable {
  const decide =
    (decision: Decision) =>
    (uri = vscode.window.activeTextEditor?.document.uri) =>
      approvals.answer(questionOf(uri), { decision });
  const commands: Record<string, (...args: never[]) => unknown> = {
    openChat: () => view.focus(),
    newConversation: () => Promise.all([chat.open(), view.focus()]),
    history: () => showHistory(server, chat, () => view.focus()),
    compact: () => compact(server, chat),
    stop: () => Promise.all([chat.stop(), vscode.commands.executeCommand('agent-ls.stop', {})]),
    inlineEdit: () => inlineEdit(server, chat, view),
    mention: async (clicked: vscode.Uri, selected: vscode.Uri[] = [clicked]) => {
      await chat.addToDraft(`${selected.map((uri) => mentionOf(uri)).join(' ')} `);
      await view.focus();
    },
    addToChat: async ({ uri, range }: { uri: string; range: Range }) => {
      const file = vscode.Uri.parse(uri);
      // An untitled document has no path, and goes along by its chip.
      if (file.scheme === 'file') await chat.addToDraft(`${mentionOf(file, range)} `);
      await view.focus();
    },
    setUp: (provider?: unknown) => setUp(server, secrets, typeof provider === 'string' ? provider : undefined),
    pickModel: () => pickModel(server, secrets),
    forgetKey: () => forgetKey(secrets),
    jobs: () => showJobs(server),
    allowances: () => revokeAllowances(server),
    allowProposed: decide('allow'),
    denyProposed: decide('deny'),
    showChange: (turnId: string, uri: string) => review.show(turnId, uri),
    keepHunk: (hunk: Selection = hunkAtCursor(review)) => review.keep(hunk),
    revertHunk: (hunk: Selection = hunkAtCursor(review)) => review.restore('undo', hunk),
    keepFile: async (uri?: vscode.Uri) => {
      for (const turn of turnsInFile(review, uri)) await review.keep(turn);
    },
    undoFile: async (uri?: vscode.Uri) => {
      for (const turn of turnsInFile(review, uri)) await review.restore('undo', turn);
    },
    undoTurn: () => review.restore('undo', {}),
    redoTurn: () => review.restore('redo', {}),
    openSettings: () => vscode.commands.executeCommand('workbench.action.openSettings', '@ext:agent-ls.agent-ls'),
    showLog: () => log.show(),
    restart: () => server.restart(),
  };
  return vscode.Disposable.from(
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`agentLs.${name}`, (...args: never[]) => attempt(() => run(...args))),
    ),
  );
}

export function viewActions({ approvals, chat, review, server, store, view }: Parts): Actions {
  return {
    ready: async () => {
      const [text = '', images = [], mode] = await Promise.all([
        store.get('draft'),
        store.get('images'),
        store.get('mode'),
      ]);
      view.update({ mode });
      view.greet({ type: 'transcript', events: chat.events }, { type: 'addToDraft', text, images });
      // The settings file may have changed since the server last said which model answers.
      if (server.status.model !== undefined) await server.refreshStatus();
    },
    send: (message, context) => chat.send(message, context),
    resend: (turnId, message) => chat.resend(turnId, message),
    stop: () => chat.stop(),
    setMode: (mode) => chat.setMode(mode),
    goAhead: () => chat.goAhead(),
    saveDraft: (text) => store.set('draft', text),
    saveImages: (images) => store.set('images', images),
    completePath: async (query) => {
      const { paths } = await server.request('agent/completePath', { query }).catch(() => ({ paths: [] }));
      view.post({ type: 'paths', query, paths });
    },
    resume: (conversationId) => chat.open(conversationId),
    answer: (id, answer) => approvals.answer(id, answer),
    showProposed: (id, index) => approvals.showProposed(id, index),
    showChange: (turnId, uri) => review.show(turnId, uri),
    keep: (selection) => review.keep(selection),
    undo: (selection) => review.restore('undo', selection),
    redo: (selection) => review.restore('redo', selection),
    openPath,
    openLocation,
    insert,
    copy: (text) => vscode.env.clipboard.writeText(text),
    run: (command, argument) =>
      viewCommands.includes(command) && vscode.commands.executeCommand(`agentLs.${command}`, argument),
  };
}
