// Everything that the user can ask for, from the palette and from the view. The server owns the ids `agent-ls.*`.

import * as vscode from 'vscode';
import type { Approvals } from './approvals';
import type { Chat } from './chat';
import { questionOf, type Diffs } from './diffs';
import { fromRange, insert, nameOf, openLocation, openPath } from './editor';
import { compact, revokeAllowances, showHistory } from './history';
import { inlineEdit } from './inline';
import type { Jobs } from './jobs';
import { viewCommands, type Actions } from './messages';
import { attempt } from './notify';
import type { CallLocation, Decision, Selection } from './protocol';
import type { Review } from './review';
import type { Server } from './server';
import { forgetKey, pickModel, replaceKey, setUp } from './setup';
import type { Store } from './store';
import { diffStat } from './text';
import { restore, revertAll, rewind, undoTurn } from './undo';
import type { View } from './view';

export interface Parts {
  approvals: Approvals;
  chat: Chat;
  diffs: Diffs;
  jobs: Jobs;
  log: vscode.LogOutputChannel;
  review: Review;
  secrets: vscode.SecretStorage;
  server: Server;
  store: Store;
  view: View;
}

const activeUri = () => vscode.window.activeTextEditor?.document.uri;

function atCursor(): Selection {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new Error('Put the cursor on a marked change first.');
  return { uri: editor.document.uri.toString(), range: fromRange(editor.selection) };
}

export function registerCommands(parts: Parts): vscode.Disposable {
  const { approvals, chat, diffs, jobs, log, review, secrets, server, view } = parts;
  const decide =
    (decision: Decision) =>
    (uri = activeUri()) =>
      approvals.answer(questionOf(uri), { decision });
  const mention = async (context: CallLocation[]) => {
    const { items } = await server.request('agent/describeContext', { context });
    // An untitled document has no mention, and goes along by its chip.
    await chat.addToDraft({ message: items.map(({ mention }) => (mention ? `${mention} ` : '')).join('') });
    await view.focus();
  };
  const keep = async (selection: Selection) => {
    const { found } = await server.request('agent/keepChanges', selection);
    if (!found) throw new Error('No change waits for review there.');
  };
  const commands: Record<string, (...args: never[]) => unknown> = {
    openChat: () => view.focus(),
    newConversation: () => Promise.all([chat.open(), view.focus()]),
    history: () => showHistory(chat, () => view.focus()),
    compact: () => compact(server, chat),
    stop: () => Promise.all([chat.shown.stop(), vscode.commands.executeCommand('agent-ls.stop', {})]),
    inlineEdit: () => inlineEdit(server, chat, view),
    mention: (clicked: vscode.Uri, selected = [clicked]) => mention(selected.map((uri) => ({ uri: uri.toString() }))),
    addToChat: ({ uri, range }: CallLocation) => mention([{ uri, range }]),
    setUp: (provider?: unknown) => setUp(server, secrets, typeof provider === 'string' ? provider : undefined),
    pickModel: () => pickModel(server, secrets),
    forgetKey: () => forgetKey(secrets),
    jobs: () => jobs.pick(),
    allowances: () => revokeAllowances(server),
    allowProposed: decide('allow'),
    denyProposed: decide('deny'),
    showChange: (turnId: string, uri: string) => diffs.showTurn(turnId, uri),
    showUnreviewed: (uri: vscode.Uri) => diffs.showUnreviewed(review.fileAt(uri)),
    keepHunk: (hunk = atCursor()) => keep(hunk),
    revertHunk: (hunk = atCursor()) => restore(server, 'agent/revertChanges', hunk),
    keepFile: (uri = activeUri()) => uri && keep({ uri: uri.toString() }),
    undoFile: (uri = activeUri()) => uri && restore(server, 'agent/revertChanges', { uri: uri.toString() }),
    keepAll: () => keep({}),
    revertAll: () => revertAll(server),
    undoTurn: () => undoTurn(server),
    redoTurn: () => restore(server, 'agent/redo', {}),
    // In a remote window, machine-scoped settings are only on the tab Remote.
    openSettings: () =>
      vscode.commands.executeCommand(`workbench.action.open${vscode.env.remoteName ? 'Remote' : ''}Settings`, {
        query: '@ext:agent-ls.agent-ls',
      }),
    showLog: () => log.show(),
    restart: () => server.restart(),
  };
  return vscode.Disposable.from(
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`agentLs.${name}`, (...args: never[]) => attempt(() => run(...args))),
    ),
  );
}

export function viewActions({ approvals, chat, diffs, jobs, review, secrets, server, store, view }: Parts): Actions {
  return {
    ready: async () => {
      const [text = '', images = [], items = []] = await Promise.all([
        store.get('draft'),
        store.get('images'),
        store.get('removedChips'),
      ]);
      view.greet(
        { type: 'transcript', events: chat.shown.events },
        { type: 'removedChips', items },
        { type: 'addToDraft', text, images },
      );
      // The settings file may have changed since the server last said which model answers.
      if (server.status.model !== undefined) await server.refreshStatus();
    },
    send: (message, context) => chat.send({ message, context }),
    resend: (turnId, message) => chat.resend(turnId, message),
    resume: () => chat.resume(),
    replaceKey: async (provider) => {
      const { shown } = chat;
      if (await replaceKey(server, secrets, provider)) await chat.resume(shown);
    },
    rewind: (turnId) => rewind(server, chat, turnId),
    dropReused: () => {
      chat.shown.rewound = undefined;
      chat.draw();
    },
    stop: () => chat.shown.stop(),
    setMode: (mode) => chat.chooseMode(mode),
    switchToAuto: (conversationId) => chat.rememberMode('auto', conversationId),
    setEffort: (effort) => chat.chooseEffort(effort),
    goAhead: () => chat.goAhead(),
    saveDraft: (text) => store.set('draft', text),
    saveImages: (images) => store.set('images', images),
    saveRemovedChips: (items) => store.set('removedChips', items),
    // These two run at each key press, where an error message would be in the way.
    completePath: (query) =>
      server.request('agent/completePath', { query }).then(
        ({ paths }) => paths,
        () => [],
      ),
    listCommands: () =>
      server.request('agent/listCommands', {}).then(
        ({ commands }) => commands,
        () => [],
      ),
    open: (conversationId) => chat.open(conversationId),
    answer: (id, answer) => approvals.answer(id, answer),
    showProposed: (id, index) => approvals.showProposed(id, index),
    listChanges: async (turnId) => {
      const { changes } = await server.request('agent/changes', { turnId });
      const files = changes.map(({ uri, kind, diff, files, observed }) => ({
        uri,
        name: nameOf(uri),
        kind,
        files,
        observed,
        ...diffStat(diff),
      }));
      return { files, more: changes.at(-1)?.more };
    },
    showChange: (turnId, uri) => diffs.showTurn(turnId, uri),
    undoTurn: (turnId) => undoTurn(server, turnId),
    redoTurn: (turnId) => restore(server, 'agent/redo', { turnId }),
    showUnreviewed: (uri) => diffs.showUnreviewed(review.fileAt(uri)),
    keep: (uri) => server.request('agent/keepChanges', { uri }),
    revert: (uri) => (uri ? restore(server, 'agent/revertChanges', { uri }) : revertAll(server)),
    showJobOutput: (id) => jobs.showOutput(id),
    openJobPort: (id, port) => jobs.openPort(id, port),
    stopJob: (id) => jobs.stop(id),
    openPath: (path) => openPath(server, path),
    openLocation: (location) => openLocation(server, location),
    insert,
    copy: (text) => vscode.env.clipboard.writeText(text),
    run: (command, argument) =>
      viewCommands.includes(command) && vscode.commands.executeCommand(`agentLs.${command}`, argument),
  };
}
