// VS Code's TypeScript support checks only files with a tab, and says nothing when a clean file stays clean.
// Its server can be asked directly, which gives an exact answer for the current text.

import * as vscode from 'vscode';

interface Place {
  line: number;
  offset: number;
}
interface Reply {
  body?: { start: Place; end: Place; text: string; category: string }[];
}

export const typeScriptSource = 'ts';

export function isTypeScript(languageId: string): boolean {
  const language = /^(typescript|javascript)(react)?$/.exec(languageId)?.[1];
  return (
    language !== undefined &&
    vscode.extensions.getExtension('vscode.typescript-language-features') !== undefined &&
    vscode.workspace.getConfiguration(language).get('validate.enable') !== false
  );
}

/** Undefined where that server gives no answer. */
export async function checkTypeScript({ uri }: vscode.TextDocument): Promise<vscode.Diagnostic[] | undefined> {
  const ask = (request: string) =>
    vscode.commands.executeCommand<Reply | undefined>('typescript.tsserverRequest', request, { file: uri });
  const replies = await Promise.all([ask('syntacticDiagnosticsSync'), ask('semanticDiagnosticsSync')]).catch(
    () => undefined,
  );
  if (!replies?.every((reply) => reply?.body)) return undefined;
  return replies
    .flatMap((reply) => reply?.body ?? [])
    .map(({ start, end, text, category }) => ({
      range: new vscode.Range(start.line - 1, start.offset - 1, end.line - 1, end.offset - 1),
      message: text,
      severity: category === 'error' ? vscode.DiagnosticSeverity.Error : vscode.DiagnosticSeverity.Warning,
      source: typeScriptSource,
    }));
}
