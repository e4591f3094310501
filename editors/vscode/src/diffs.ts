import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { Change } from './protocol';

const beforeScheme = 'agent-ls-before';
/** The manifest shows Allow and Deny above an editor with this scheme. */
const proposedScheme = 'agent-ls-proposed';

/** Opens changes in VS Code's own diff editor. */
export class Diffs {
  private readonly texts = new Map<string, string>();
  private opened = 0;

  register(): vscode.Disposable {
    const provider = { provideTextDocumentContent: (uri: vscode.Uri) => this.texts.get(uri.toString()) };
    return vscode.Disposable.from(
      vscode.workspace.registerTextDocumentContentProvider(beforeScheme, provider),
      vscode.workspace.registerTextDocumentContentProvider(proposedScheme, provider),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.texts.delete(uri.toString())),
    );
  }

  async showProposed(change: Change, questionId: number): Promise<void> {
    await this.show(change, this.hold(proposedScheme, change.uri, change.after, String(questionId)), 'proposed');
  }

  async showApplied(change: Change): Promise<void> {
    const now = change.kind === 'delete' ? this.hold(beforeScheme, change.uri, '') : vscode.Uri.parse(change.uri);
    await this.show(change, now, 'changed by the agent');
  }

  async closeProposed(questionId: number): Promise<void> {
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    const own = tabs.filter(
      ({ input }) => input instanceof vscode.TabInputTextDiff && questionOf(input.modified) === questionId,
    );
    if (own.length > 0) await vscode.window.tabGroups.close(own, true);
  }

  private async show(change: Change, after: vscode.Uri, state: string): Promise<void> {
    const before = this.hold(beforeScheme, change.oldUri ?? change.uri, change.before);
    // A preview would replace, and so close, the very tab that the change is for.
    await vscode.commands.executeCommand('vscode.diff', before, after, `${posix.basename(after.path)} (${state})`, {
      preview: false,
    });
  }

  private hold(scheme: string, of: string, text = '', fragment = ''): vscode.Uri {
    const uri = vscode.Uri.from({
      scheme,
      path: vscode.Uri.parse(of).path.replace(/^\/*/, '/'),
      query: String(++this.opened),
      fragment,
    });
    this.texts.set(uri.toString(), text);
    return uri;
  }
}

/** The question whose proposed text this is. */
export function questionOf(uri: vscode.Uri | undefined): number | undefined {
  return uri?.scheme === proposedScheme ? Number(uri.fragment) : undefined;
}
