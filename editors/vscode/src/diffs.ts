import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { Change, ReviewFile } from './protocol';
import type { Review } from './review';
import type { Server } from './server';

const beforeScheme = 'agent-ls-before';
/** A file's text without its unreviewed changes, which follows each Keep. Its query is the file's URI. */
const baseScheme = 'agent-ls-base';
/** The manifest shows Allow and Deny above an editor with this scheme. */
const proposedScheme = 'agent-ls-proposed';

/** Opens changes in VS Code's own diff editor. */
export class Diffs {
  private readonly texts = new Map<string, string>();
  private opened = 0;

  constructor(private readonly server: Server) {}

  register(review: Review): vscode.Disposable {
    const { workspace } = vscode;
    const held = { provideTextDocumentContent: (uri: vscode.Uri) => this.texts.get(uri.toString()) };
    const baseChanged = new vscode.EventEmitter<vscode.Uri>();
    return vscode.Disposable.from(
      workspace.registerTextDocumentContentProvider(beforeScheme, held),
      workspace.registerTextDocumentContentProvider(proposedScheme, held),
      workspace.registerTextDocumentContentProvider(baseScheme, {
        provideTextDocumentContent: async ({ query: uri }) =>
          (await this.server.request('agent/reviewBase', { uri })).text,
        onDidChange: baseChanged.event,
      }),
      review.onChange(() =>
        workspace.textDocuments.forEach(({ uri }) => uri.scheme === baseScheme && baseChanged.fire(uri)),
      ),
      workspace.onDidCloseTextDocument(({ uri }) => this.texts.delete(uri.toString())),
    );
  }

  async showProposed({ uri, oldUri = uri, before, after }: Change, questionId: number): Promise<void> {
    await show(
      this.hold(beforeScheme, oldUri, before),
      this.hold(proposedScheme, uri, after, String(questionId)),
      'proposed',
    );
  }

  /** What one turn did to a file, whatever has become of the file since. */
  async showTurn(turnId: string, uri: string): Promise<void> {
    const [change] = (await this.server.request('agent/changes', { turnId, uris: [uri], withAfter: true })).changes;
    if (!change) return;
    const { oldUri = uri, before, after } = change;
    if (!before && !after) return reveal(change);
    await show(this.hold(beforeScheme, oldUri, before), this.hold(beforeScheme, uri, after), 'changed in this turn');
  }

  /** What is left to review in a file, against the file itself. */
  async showUnreviewed(file: ReviewFile | undefined): Promise<void> {
    if (!file) return;
    if (!file.hunks?.length) return reveal(file);
    const now = file.kind === 'delete' ? this.hold(beforeScheme, file.uri, '') : vscode.Uri.parse(file.uri);
    await show(
      vscode.Uri.from({ scheme: baseScheme, path: pathOf(file.uri), query: file.uri }),
      now,
      'changed by the agent',
    );
  }

  async closeProposed(questionId: number): Promise<void> {
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    const own = tabs.filter(
      ({ input }) => input instanceof vscode.TabInputTextDiff && questionOf(input.modified) === questionId,
    );
    if (own.length > 0) await vscode.window.tabGroups.close(own, true);
  }

  private hold(scheme: string, of: string, text = '', fragment = ''): vscode.Uri {
    const uri = vscode.Uri.from({ scheme, path: pathOf(of), query: String(++this.opened), fragment });
    this.texts.set(uri.toString(), text);
    return uri;
  }
}

const pathOf = (uri: string) => vscode.Uri.parse(uri).path.replace(/^\/*/, '/');

async function show(before: vscode.Uri, after: vscode.Uri, state: string): Promise<void> {
  const title = `${posix.basename(after.path)} (${state})`;
  // A preview would replace, and so close, the very tab that the change is for.
  await vscode.commands.executeCommand('vscode.diff', before, after, title, { preview: false });
}

/** For a change with no lines to compare: a move, a folder or a binary file. */
async function reveal({ uri, kind, directory }: Change | ReviewFile): Promise<void> {
  if (kind === 'delete') return;
  await vscode.commands.executeCommand(directory ? 'revealInExplorer' : 'vscode.open', vscode.Uri.parse(uri));
}

/** The question whose proposed text this is. */
export function questionOf(uri: vscode.Uri | undefined): number | undefined {
  return uri?.scheme === proposedScheme ? Number(uri.fragment) : undefined;
}
