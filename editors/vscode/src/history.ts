import * as vscode from 'vscode';
import type { Chat } from './chat';
import { attempt, inform } from './notify';
import type { Server } from './server';
import { ago } from './text';

/** Lists this workspace's conversations, to resume or delete. */
export async function showHistory(chat: Chat, show: () => Promise<void>): Promise<void> {
  const buttons = [{ iconPath: new vscode.ThemeIcon('trash'), tooltip: 'Delete' }];
  const list = async () =>
    (await chat.listRecent()).map(({ conversationId, title, updatedAt, running }) => ({
      conversationId,
      label: title,
      description: running ? 'running' : ago(updatedAt),
      buttons,
    }));
  const items = await list();
  if (items.length === 0) return inform('This workspace has no conversations yet.');
  const picker = vscode.window.createQuickPick<(typeof items)[number]>();
  picker.title = 'Earlier conversations';
  picker.items = items;
  picker.onDidAccept(() =>
    attempt(async () => {
      const conversationId = picker.selectedItems[0]?.conversationId;
      picker.hide();
      if (conversationId && conversationId !== chat.shown.id) await chat.open(conversationId);
      await show();
    }),
  );
  picker.onDidTriggerItemButton(({ item: { conversationId, label } }) =>
    attempt(async () => {
      picker.ignoreFocusOut = true;
      const confirmed = await vscode.window.showWarningMessage(
        'Delete this conversation?',
        { modal: true, detail: label },
        'Delete',
      );
      picker.ignoreFocusOut = false;
      if (!confirmed) return;
      await chat.delete(conversationId);
      picker.items = await list();
    }),
  );
  picker.onDidHide(() => picker.dispose());
  picker.show();
}

export async function compact(server: Server, chat: Chat): Promise<void> {
  const conversation = chat.shown;
  const conversationId = conversation.id;
  if (!conversationId) return inform('There is nothing to compact yet.');
  if (conversation.running) return inform('The conversation can be compacted once this turn has ended.');
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: 'Compacting the conversation…',
    cancellable: true,
  };
  await vscode.window.withProgress(options, (_, token) =>
    server.request('agent/compact', { conversationId }, token).catch((error: unknown) => {
      if (!token.isCancellationRequested) throw error;
    }),
  );
  await conversation.load();
}

export async function revokeAllowances(server: Server): Promise<void> {
  const { approvals } = await server.request('agent/listApprovals', {});
  if (approvals.length === 0) return inform('Nothing is always allowed in this workspace.');
  const items = approvals.map(({ id, detail }) => ({ id, label: detail }));
  const picked = await vscode.window.showQuickPick(items, { title: 'Ask again for', canPickMany: true });
  for (const { id } of picked ?? []) await server.request('agent/revokeApproval', { id });
}
