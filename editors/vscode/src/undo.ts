// Taking changes back. Whatever may touch several files first shows what the server would do.

import * as vscode from 'vscode';
import type { Chat } from './chat';
import { nameOf } from './editor';
import { attempt, inform } from './notify';
import type { Selection, UndoResult } from './protocol';
import type { Server } from './server';
import { count, plain, visible } from './text';

type Method = 'agent/undo' | 'agent/redo' | 'agent/revertChanges';

const maxListed = 15;
const anyway = 'Revert anyway';
const verbs = { edit: 'Restore', create: 'Bring back', delete: 'Delete', move: 'Move back' };

/** Acts at once. Where the user has changed the same lines, their text stays unless they say otherwise. */
export async function restore(server: Server, method: Method, selection: Selection): Promise<void> {
  const result = await server.request(method, selection);
  const { turnId, conflicts } = result;
  if (!canForce(result)) return report(result, method === 'agent/redo' ? 'redo' : 'undo');
  const hunkIds = conflicts.flatMap((conflict) => conflict.hunkIds ?? []);
  const again = { turnId: method === 'agent/revertChanges' ? undefined : turnId, hunkIds, force: true };
  const offer = method === 'agent/redo' ? 'Redo anyway' : anyway;
  void attempt(async () => {
    if (await vscode.window.showWarningMessage(plain(result.message ?? ''), offer))
      await restore(server, method, again);
  });
}

export async function undoTurn(server: Server, turnId?: string): Promise<void> {
  const plan = await server.request('agent/undo', { turnId, dryRun: true });
  const choice = await confirm('Undo this turn’s changes?', plan, 'Undo');
  if (choice) await restore(server, 'agent/undo', { turnId: plan.turnId ?? turnId, force: choice === anyway });
}

export async function revertAll(server: Server): Promise<void> {
  const plan = await server.request('agent/revertChanges', { dryRun: true });
  const choice = await confirm('Revert all changes that you have not kept?', plan, 'Revert');
  if (choice) await restore(server, 'agent/revertChanges', { force: choice === anyway });
}

/** Takes the conversation and its files back to just before a message, which returns to the input. */
export async function rewind(server: Server, chat: Chat, turnId: string): Promise<void> {
  const conversation = chat.shown;
  const place = { conversationId: conversation.id ?? '', turnId };
  const plan = await server.request('agent/rewind', { ...place, dryRun: true });
  const keepFiles = 'Go Back, but Keep the Files';
  const choice = await ask(
    `Go back ${count(plan.turns, 'message')}?`,
    plan,
    'Go Back',
    ...(isEmpty(plan) ? [] : [keepFiles]),
  );
  if (!choice) return;
  await conversation.stop();
  const options = { force: choice === anyway, keepFiles: choice === keepFiles };
  const result = await server.request('agent/rewind', { ...place, ...options });
  conversation.rewound = result.attachments && { turnId, attachments: result.attachments };
  await Promise.all([conversation.load(), chat.addToDraft({ message: result.draft })]);
  chat.draw();
  if (result.conflicts.length > 0 || result.notes?.length) report(result, 'undo');
}

const isEmpty = ({ files = [], conflicts }: UndoResult) => files.length + conflicts.length === 0;

const canForce = ({ conflicts }: UndoResult) => conflicts.some((conflict) => conflict.canForce);

function report({ restored, conflicts, notes = [], message }: UndoResult, verb: string): void {
  if (conflicts.length + notes.length > 0 || restored.length === 0) inform(message ?? `There is nothing to ${verb}.`);
}

async function confirm(question: string, plan: UndoResult, yes: string): Promise<string | void> {
  return isEmpty(plan) ? report(plan, 'undo') : ask(question, plan, yes);
}

function ask(question: string, plan: UndoResult, ...choices: string[]): Thenable<string | undefined> {
  const { files = [], conflicts, notes = [] } = plan;
  const lines = [
    ...conflicts.map(({ uri, reason }) => `Leave a change in ${nameOf(uri)}: ${reason}`),
    ...files.map(
      ({ name, action, observed }) => `${verbs[action]} ${name}${observed ? ' (changed while a command ran)' : ''}`,
    ),
  ];
  const listed = lines.slice(0, maxListed).map((line) => `• ${line}`);
  if (lines.length > maxListed) listed.push(`… and ${lines.length - maxListed} more`);
  const detail = plain(visible([listed.join('\n') || 'No file changes.', ...notes].join('\n\n')));
  return vscode.window.showWarningMessage(
    question,
    { modal: true, detail },
    ...choices,
    ...(canForce(plan) ? [anyway] : []),
  );
}
