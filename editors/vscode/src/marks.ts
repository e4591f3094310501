import * as vscode from 'vscode';
import { toRange } from './editor';
import type { Hunk } from './protocol';
import type { Review } from './review';
import { lineSpan } from './text';

const secondRefreshMs = 1500;

const lineCount = (text: string) => (text === '' ? 0 : text.replace(/\n$/, '').split('\n').length);

/** A hunk whose lines the user has changed since gets no mark. */
const hunksIn = (review: Review, uri: vscode.Uri) =>
  review.fileAt(uri)?.hunks?.filter(({ conflict }) => !conflict) ?? [];

/** A hunk's lines, without the start of the line after it. */
function linesOf({ range }: Hunk): vscode.Range {
  const { first, last } = lineSpan(range);
  return new vscode.Range(first - 1, 0, last - 1, 0);
}

/** Marks the hunks under review in the editor, each with Keep and Revert above it. */
export function markHunks(review: Review): vscode.Disposable {
  const added = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor('diffEditor.insertedLineBackground'),
    borderColor: new vscode.ThemeColor('editorGutter.addedBackground'),
    borderStyle: 'solid',
    borderWidth: '0 0 0 2px',
    overviewRulerColor: new vscode.ThemeColor('editorOverviewRuler.addedForeground'),
  });
  const removed = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    borderColor: new vscode.ThemeColor('editorGutter.deletedBackground'),
    borderStyle: 'solid',
    borderWidth: '2px 0 0 0',
    overviewRulerColor: new vscode.ThemeColor('editorOverviewRuler.deletedForeground'),
  });
  const draw = () => {
    for (const editor of vscode.window.visibleTextEditors) {
      const hunks = hunksIn(review, editor.document.uri);
      editor.setDecorations(added, hunks.filter((hunk) => hunk.newText !== '').map(linesOf));
      editor.setDecorations(removed, hunks.filter((hunk) => hunk.newText === '').map(linesOf));
    }
  };
  const lensesChanged = new vscode.EventEmitter<void>();
  let again: NodeJS.Timeout | undefined;
  // VS Code drops a refresh of lenses when the editor loses the focus just then, as it does to the chat.
  const refreshLenses = () => {
    lensesChanged.fire();
    clearTimeout(again);
    again = setTimeout(() => lensesChanged.fire(), secondRefreshMs);
  };
  const provideCodeLenses = (document: vscode.TextDocument) =>
    hunksIn(review, document.uri).flatMap((hunk) =>
      [
        { title: 'Keep', command: 'agentLs.keepHunk', arguments: [{ hunkIds: [hunk.id] }] },
        { title: 'Revert', command: 'agentLs.revertHunk', arguments: [{ hunkIds: [hunk.id] }] },
        {
          title: `+${lineCount(hunk.newText)} −${lineCount(hunk.oldText)}`,
          tooltip: 'Show the diff',
          command: 'agentLs.showUnreviewed',
          arguments: [document.uri],
        },
      ].map((command) => new vscode.CodeLens(toRange({ start: hunk.range.start, end: hunk.range.start }), command)),
    );
  return vscode.Disposable.from(
    added,
    removed,
    review.onChange(() => {
      draw();
      refreshLenses();
      const paths = review.files.map((file) => vscode.Uri.parse(file.uri)).flatMap((uri) => [uri.fsPath, uri.path]);
      void vscode.commands.executeCommand('setContext', 'agentLs.filesToReview', [...new Set(paths)]);
    }),
    vscode.window.onDidChangeVisibleTextEditors(draw),
    // A formatter that replaces every line drags the marks along, though the hunks have not moved.
    vscode.workspace.onDidSaveTextDocument(draw),
    vscode.languages.registerCodeLensProvider([{ scheme: 'file' }, { scheme: 'untitled' }], {
      provideCodeLenses,
      onDidChangeCodeLenses: lensesChanged.event,
    }),
  );
}
