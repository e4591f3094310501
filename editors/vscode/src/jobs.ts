// The picker for the commands that the agent runs in the background.

import * as vscode from 'vscode';
import { inform } from './notify';
import type { ShellJob } from './protocol';
import type { Server } from './server';

interface Action extends vscode.QuickPickItem {
  run: () => Thenable<unknown>;
}

export async function showJobs(server: Server): Promise<void> {
  const { jobs } = await server.request('agent/listShellJobs', {});
  if (jobs.length === 0) return inform('No command runs in the background.');
  const items = jobs
    .reverse()
    .map((job) => ({ job, label: job.id, description: job.running ? 'running' : 'ended', detail: job.command }));
  const picked = await vscode.window.showQuickPick(items, { title: 'Background jobs', matchOnDetail: true });
  if (!picked) return;
  const action = await vscode.window.showQuickPick(actionsOf(server, picked.job), { title: picked.job.id });
  await action?.run();
}

function actionsOf(server: Server, { id, ports, outputUri, running }: ShellJob): Action[] {
  const actions: Action[] = ports.map((port) => ({
    label: `Open port ${port} in the browser`,
    run: async () => {
      const { url } = await server.request('agent/openShellJob', { id, port });
      // In a remote window, this also forwards the port to the user's own machine.
      return vscode.env.openExternal(vscode.Uri.parse(url));
    },
  }));
  if (outputUri) {
    actions.push({ label: 'Show its output', run: () => vscode.window.showTextDocument(vscode.Uri.parse(outputUri)) });
  }
  if (running) {
    actions.push({
      label: 'Stop it',
      run: async () => {
        await server.request('agent/stopShellJob', { id });
        inform(`Stopped ${id}.`);
      },
    });
  }
  return actions;
}
