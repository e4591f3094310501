import * as vscode from 'vscode';
import type { ViewState } from './messages';
import type { View } from './view';

function describe({
  failure,
  questions,
  running,
  model,
}: ViewState): [text: string, tooltip: string, background?: string] {
  if (failure?.fix === 'restart') return ['$(error) Agent', failure.message, 'statusBarItem.errorBackground'];
  if (questions.length > 0)
    return ['$(bell-dot) Agent: approve?', 'The agent waits for your approval', 'statusBarItem.warningBackground'];
  if (running) return ['$(loading~spin) Agent', `${model} is working`];
  if (model === undefined) return ['$(loading~spin) Agent', 'The agent is starting'];
  return model
    ? ['$(sparkle) Agent', `Chat with ${model}`]
    : ['$(sparkle) Agent: set up', 'Choose a provider and a model'];
}

export function showStatus(view: View): vscode.Disposable {
  const item = vscode.window.createStatusBarItem('status', vscode.StatusBarAlignment.Right);
  item.name = 'Agent';
  item.command = 'agentLs.openChat';
  const draw = (state: ViewState) => {
    const [text, tooltip, background] = describe(state);
    item.text = text;
    item.tooltip = tooltip;
    item.backgroundColor = background ? new vscode.ThemeColor(background) : undefined;
  };
  draw(view.state);
  item.show();
  return vscode.Disposable.from(item, view.onChange(draw));
}
