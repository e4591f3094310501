import * as vscode from 'vscode';
import type { ViewState } from './messages';
import { count } from './text';
import type { View } from './view';

const endedUnseen = ({ active }: ViewState) => active.filter(({ running }) => !running).length;

function describe(state: ViewState): [text: string, tooltip: string, background?: string] {
  const { failure, questions, active, model } = state;
  if (failure?.fix === 'restart') return ['$(error) Agent', failure.message, 'statusBarItem.errorBackground'];
  if (questions.length > 0)
    return ['$(bell-dot) Agent: approve?', 'The agent waits for your approval', 'statusBarItem.warningBackground'];
  if (endedUnseen(state) > 0) return ['$(bell-dot) Agent: finished', 'A turn has ended out of sight'];
  if (active.length > 0) return ['$(loading~spin) Agent', `At work in ${count(active.length, 'conversation')}`];
  if (model === undefined) return ['$(loading~spin) Agent', 'The agent is starting'];
  return model
    ? ['$(sparkle) Agent', `Chat with ${model}`]
    : ['$(sparkle) Agent: set up', 'Choose a provider and a model'];
}

/** Keeps the status bar item and the view's badge current. */
export function showStatus(view: View): vscode.Disposable {
  const item = vscode.window.createStatusBarItem('status', vscode.StatusBarAlignment.Right);
  item.name = 'Agent';
  item.command = 'agentLs.openChat';
  const draw = (state: ViewState) => {
    const [text, tooltip, background] = describe(state);
    item.text = text;
    item.tooltip = tooltip;
    item.backgroundColor = background ? new vscode.ThemeColor(background) : undefined;
    const value = state.questions.length + endedUnseen(state);
    view.badge = { value, tooltip: value ? tooltip : '' };
  };
  draw(view.state);
  item.show();
  return vscode.Disposable.from(item, view.onChange(draw));
}
