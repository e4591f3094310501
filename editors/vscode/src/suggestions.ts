// Inline completion. The language client asks for suggestions and VS Code draws them, so all that is here is the switches.

import * as vscode from 'vscode';
import type { Client } from './languageClient';
import { attempt, inform } from './notify';
import { configuration } from './settings';

const languages = () => configuration().get<Record<string, boolean>>('completion.languages') ?? {};

export class Suggestions {
  /** A choice for one document wins over its language's, until the document closes. */
  private readonly choices = new WeakMap<vscode.TextDocument, boolean>();
  private hasSuggested = false;

  register(): vscode.Disposable {
    const onDocument = (command: string, act: (document: vscode.TextDocument) => Promise<void>) =>
      vscode.commands.registerTextEditorCommand(command, ({ document }) => void attempt(() => act(document)));
    return vscode.Disposable.from(
      onDocument('agentLs.toggleCompletion', (document) => this.toggleFile(document)),
      onDocument('agentLs.toggleCompletionForLanguage', (document) => this.toggleLanguage(document)),
    );
  }

  serve(client: Client): void {
    client.middleware.provideInlineCompletionItems = async (document, position, context, token, next) => {
      if (!this.isOn(document)) return [];
      const answer = await next(document, position, context, token);
      // Our key for the next line is bound only for someone who gets our suggestions.
      if (!this.hasSuggested && (Array.isArray(answer) ? answer : answer?.items)?.length) {
        this.hasSuggested = true;
        await vscode.commands.executeCommand('setContext', 'agentLs.hasSuggested', true);
      }
      return answer;
    };
  }

  private isOn(document: vscode.TextDocument): boolean {
    return this.choices.get(document) ?? languages()[document.languageId] !== false;
  }

  private async toggleFile(document: vscode.TextDocument): Promise<void> {
    this.choices.set(document, !this.isOn(document));
    await this.announce(document, 'this file');
  }

  private async toggleLanguage(document: vscode.TextDocument): Promise<void> {
    const toggled = { ...languages(), [document.languageId]: languages()[document.languageId] === false };
    await configuration().update('completion.languages', toggled, vscode.ConfigurationTarget.Global);
    this.choices.delete(document);
    await this.announce(document, document.languageId);
  }

  private async announce(document: vscode.TextDocument, where: string): Promise<void> {
    await vscode.commands.executeCommand('editor.action.inlineSuggest.hide');
    inform(`Completion is ${this.isOn(document) ? 'on' : 'off'} for ${where}.`);
  }
}
