import { readFile } from 'node:fs/promises';
import * as vscode from 'vscode';
import { inform } from './notify';
import type { ShellJob } from './protocol';
import type { Server } from './server';
import type { View } from './view';

/** The server does not announce that a job has opened a port or ended, so it is asked while one runs. */
const pollMs = 2000;
/** A job's output as a read-only document that is named for the job. Its query is the URI of the server's file. */
const outputScheme = 'agent-ls-job';

/** The commands that the agent runs in the background. */
export class Jobs {
  private poll?: NodeJS.Timeout;
  private readonly outputChanged = new vscode.EventEmitter<vscode.Uri>();
  private readonly outputs = vscode.workspace.registerTextDocumentContentProvider(outputScheme, {
    provideTextDocumentContent: ({ query }) => readFile(vscode.Uri.parse(query).fsPath, 'utf8'),
    onDidChange: this.outputChanged.event,
  });

  constructor(
    private readonly server: Server,
    private readonly view: View,
  ) {}

  dispose(): void {
    clearTimeout(this.poll);
    this.outputs.dispose();
  }

  async refresh(): Promise<ShellJob[]> {
    const { jobs } = await this.server.request('agent/listShellJobs', {}).catch(() => ({ jobs: [] }));
    const running = jobs.filter((job) => job.running);
    this.view.update({ jobs: running });
    for (const { uri } of vscode.workspace.textDocuments) if (uri.scheme === outputScheme) this.outputChanged.fire(uri);
    clearTimeout(this.poll);
    if (running.length > 0) this.poll = setTimeout(() => void this.refresh(), pollMs);
    return jobs;
  }

  async openPort(id: string, port: number): Promise<void> {
    const { url } = await this.server.request('agent/openShellJob', { id, port });
    // In a remote window, this also forwards the port to the user's own machine.
    await vscode.env.openExternal(vscode.Uri.parse(url));
  }

  async showOutput(id: string): Promise<void> {
    const outputUri = (await this.refresh()).find((job) => job.id === id)?.outputUri;
    const uri = vscode.Uri.from({ scheme: outputScheme, path: `/${id}.log`, query: outputUri });
    if (outputUri) await vscode.window.showTextDocument(uri);
  }

  async stop(id: string): Promise<void> {
    await this.server.request('agent/stopShellJob', { id });
    inform(`Stopped ${id}.`);
    await this.refresh();
  }

  /** Offers the jobs that have ended too, which the view leaves out. */
  async pick(): Promise<void> {
    const jobs = await this.refresh();
    if (jobs.length === 0) return inform('No command runs in the background.');
    const items = jobs
      .reverse()
      .map((job) => ({ job, label: job.id, description: job.running ? 'running' : 'ended', detail: job.command }));
    const picked = await vscode.window.showQuickPick(items, { title: 'Background jobs', matchOnDetail: true });
    if (!picked) return;
    const { id, ports, outputUri, running } = picked.job;
    const actions = ports.map((port) => ({
      label: `Open port ${port} in the browser`,
      run: () => this.openPort(id, port),
    }));
    if (outputUri) actions.push({ label: 'Show its output', run: () => this.showOutput(id) });
    if (running) actions.push({ label: 'Stop it', run: () => this.stop(id) });
    await (await vscode.window.showQuickPick(actions, { title: id }))?.run();
  }
}
