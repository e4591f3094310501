// Answers agent/lookup from the other extensions, turning VS Code's results back into LSP's.

import * as vscode from 'vscode';
import { fromRange } from './editor';
import type { Position } from './protocol';
import { checkTypeScript, isTypeScript } from './typescript';

export interface LookupParams {
  method: string;
  params: { textDocument?: { uri: string }; position?: Position; query?: string; newName?: string };
}

type AnySymbol = vscode.DocumentSymbol | vscode.SymbolInformation;

async function execute<T>(provider: string, ...args: unknown[]): Promise<T[]> {
  return (await vscode.commands.executeCommand<T[] | undefined>(`vscode.execute${provider}Provider`, ...args)) ?? [];
}

export async function lookup({ method, params }: LookupParams): Promise<unknown> {
  if (method === 'workspace/symbol')
    return (await execute<AnySymbol>('WorkspaceSymbol', params.query ?? '')).map(fromSymbol);
  if (!params.textDocument) throw new Error(`${method} needs a textDocument.`);
  const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(params.textDocument.uri));
  // Until its project has loaded, TypeScript answers from the one file alone. A check waits for that.
  if (isTypeScript(document.languageId)) await checkTypeScript(document);
  const at = [document.uri, new vscode.Position(params.position?.line ?? 0, params.position?.character ?? 0)];
  switch (method) {
    case 'textDocument/definition':
      return (await execute<vscode.Location | vscode.LocationLink>('Definition', ...at)).map(fromLocation);
    case 'textDocument/references':
      return (await execute<vscode.Location>('Reference', ...at)).map(fromLocation);
    case 'textDocument/documentSymbol':
      return (await execute<AnySymbol>('DocumentSymbol', document.uri)).map(fromSymbol);
    case 'textDocument/hover': {
      const parts = (await execute<vscode.Hover>('Hover', ...at)).flatMap((hover) => hover.contents);
      return {
        contents: {
          kind: 'markdown',
          value: parts.map((part) => (typeof part === 'string' ? part : part.value)).join('\n\n'),
        },
      };
    }
    case 'textDocument/rename':
      return fromEdit(
        await vscode.commands.executeCommand('vscode.executeDocumentRenameProvider', ...at, params.newName),
      );
    default:
      throw new Error(`${method} is not a lookup that VS Code answers.`);
  }
}

function fromLocation(place: vscode.Location | vscode.LocationLink) {
  return 'targetUri' in place
    ? { uri: place.targetUri.toString(), range: fromRange(place.targetSelectionRange ?? place.targetRange) }
    : { uri: place.uri.toString(), range: fromRange(place.range) };
}

function fromSymbol(symbol: AnySymbol): object {
  const common = { name: symbol.name, kind: symbol.kind + 1 };
  if (!('selectionRange' in symbol)) return { ...common, location: fromLocation(symbol.location) };
  const { detail, range, selectionRange, children } = symbol;
  return {
    ...common,
    detail,
    range: fromRange(range),
    selectionRange: fromRange(selectionRange),
    children: children.map(fromSymbol),
  };
}

function fromEdit(edit: (vscode.WorkspaceEdit & { _allEntries?: () => object[] }) | undefined) {
  if (!edit) return null;
  // The public API hides file operations, and half a rename would break the code.
  if (edit._allEntries?.().some((entry) => 'from' in entry || 'to' in entry)) {
    throw new Error(
      'This rename also moves a file, which VS Code does not pass on. Move the file and edit the names instead.',
    );
  }
  const changes = edit
    .entries()
    .map(
      ([uri, edits]) =>
        [uri.toString(), edits.map(({ range, newText }) => ({ range: fromRange(range), newText }))] as const,
    );
  return { changes: Object.fromEntries(changes) };
}
