import { isUtf8 } from 'node:buffer';
import * as vscode from 'vscode';
import { hasChecker, languageOf } from './coverage';
import { canonical, fromRange, isDocument } from './editor';
import { checkTypeScript, isTypeScript, typeScriptSource } from './typescript';

/** The server waits 4 s. */
const patienceMs = 3300;
/** Checkers often report twice: syntax first, then types. */
const quietMs = 300;
const maxFileBytes = 4 << 20;
const maxNeighbours = 10;

interface Item {
  uri: string;
  diagnostics: vscode.Diagnostic[];
  pending?: boolean;
}

const others = (diagnostics: vscode.Diagnostic[]) => diagnostics.filter(({ source }) => source !== 'agent-ls');
const hasErrors = ({ diagnostics }: Item) =>
  diagnostics.some(({ severity }) => severity === vscode.DiagnosticSeverity.Error);

/** Answers agent/diagnostics from the other extensions. */
export class Diagnostics {
  /** When each open document last changed, and when a checker last spoke of it. */
  private readonly times = new Map<string, { changed: number; reported: number }>();
  private readonly checkedLanguages = new Set<string>();

  register(): vscode.Disposable {
    const touch = ({ uri }: vscode.TextDocument) =>
      this.times.set(uri.toString(), { changed: Date.now(), reported: 0 });
    return vscode.Disposable.from(
      vscode.workspace.onDidOpenTextDocument(touch),
      vscode.workspace.onDidChangeTextDocument(
        ({ document, contentChanges }) => contentChanges.length > 0 && touch(document),
      ),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.times.delete(uri.toString())),
      vscode.languages.onDidChangeDiagnostics(({ uris }) => {
        for (const uri of uris) {
          const times = this.times.get(uri.toString());
          if (!times) continue;
          times.reported = Date.now();
          const document = findOpen(uri);
          if (document && others(vscode.languages.getDiagnostics(uri)).length > 0)
            this.checkedLanguages.add(document.languageId);
        }
      }),
    );
  }

  async answer(uris?: string[]) {
    const deadline = Date.now() + patienceMs;
    const visible = vscode.window.visibleTextEditors
      .map(({ document }) => document.uri)
      .filter(isDocument)
      .map(String);
    const asked = await Promise.all((uris ?? visible).map((uri) => this.check(uri, deadline, uris !== undefined)));
    const items = new Map(asked.map((item) => [canonical(item.uri), item]));
    // An edit can break the files that import it, which TypeScript would report only later.
    const neighbours = asked.some(({ uri }) => isTypeScript(languageOf(vscode.Uri.parse(uri))))
      ? vscode.workspace.textDocuments.filter(
          ({ uri, languageId }) => isDocument(uri) && isTypeScript(languageId) && !items.has(uri.toString()),
        )
      : [];
    const checked = await Promise.all(
      neighbours.slice(-maxNeighbours).map(({ uri }) => this.check(uri.toString(), deadline)),
    );
    const known = vscode.languages
      .getDiagnostics()
      .filter(([uri]) => isDocument(uri))
      .map(([uri, found]) => ({ uri: uri.toString(), diagnostics: others(found) }));
    const rest = new Map<string, Item>([...known, ...checked].map((item) => [item.uri, item]));
    for (const [uri, item] of rest) {
      if (!items.has(uri) && (uris ? hasErrors(item) : item.diagnostics.length > 0)) items.set(uri, item);
    }
    return { items: [...items.values()].map(toProtocol) };
  }

  private async check(asked: string, deadline: number, byName = false): Promise<Item> {
    const uri = vscode.Uri.parse(asked);
    const current = () => others(vscode.languages.getDiagnostics(uri));
    const open = findOpen(uri);
    const languageId = open?.languageId ?? languageOf(uri);
    const document =
      this.checkedLanguages.has(languageId) || hasChecker(languageId)
        ? (open ?? (await openForChecking(uri)))
        : undefined;
    // Nothing has looked at it, which must not read as clean.
    if (!document) return { uri: asked, diagnostics: current(), pending: byName && current().length === 0 };
    const exact = isTypeScript(document.languageId) && (await until(deadline, checkTypeScript(document)));
    if (exact)
      return { uri: asked, diagnostics: [...exact, ...current().filter(({ source }) => source !== typeScriptSource)] };
    const settled = await this.settle(uri, deadline);
    return { uri: asked, diagnostics: current(), pending: !settled };
  }

  /** Reports whether a checker has spoken of the current text. It waits only where that text is new. */
  private async settle(uri: vscode.Uri, deadline: number): Promise<boolean> {
    for (;;) {
      const times = this.times.get(uri.toString());
      if (!times) return true;
      const end = Math.min(deadline, times.reported ? times.reported + quietMs : times.changed + patienceMs);
      if (end <= Date.now()) return times.reported > 0;
      let listener: vscode.Disposable | undefined;
      await until(end, new Promise((resolve) => (listener = vscode.languages.onDidChangeDiagnostics(resolve))));
      listener?.dispose();
    }
  }
}

function findOpen(uri: vscode.Uri): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
}

/** Checkers see only open documents. Other encodings stay closed, as an edit through their buffer would be refused. */
async function openForChecking(uri: vscode.Uri): Promise<vscode.TextDocument | undefined> {
  try {
    const { size } = await vscode.workspace.fs.stat(uri);
    return size <= maxFileBytes && isUtf8(await vscode.workspace.fs.readFile(uri))
      ? await vscode.workspace.openTextDocument(uri)
      : undefined;
  } catch {
    return undefined; // It is yet to be created, or is no text.
  }
}

async function until<T>(deadline: number, work: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise<undefined>(
    (resolve) => (timer = setTimeout(() => resolve(undefined), deadline - Date.now())),
  );
  return Promise.race([work, timeout]).finally(() => clearTimeout(timer));
}

function toProtocol({ uri, diagnostics, pending }: Item) {
  return {
    uri,
    pending,
    diagnostics: diagnostics.map(({ range, severity, source, message }) => ({
      range: fromRange(range),
      severity: severity + 1,
      source,
      message,
    })),
  };
}
