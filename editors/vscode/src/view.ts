import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import type { Actions, FromView, ToView, ViewState } from './messages';
import { attempt } from './notify';
import { page } from './page';
import type { AgentEvent } from './protocol';
import { count } from './text';

const viewId = 'agentLs.chat';
const batchMs = 16;

/** The chat's webview. It may be closed at any time, so it is told everything again when it says it is ready. */
export class View {
  state: ViewState = {
    defaultMode: 'agent',
    running: false,
    queued: [],
    questions: [],
    reviews: [],
    recent: [],
    providers: [],
  };
  private readonly changed = new vscode.EventEmitter<ViewState>();
  readonly onChange = this.changed.event;

  private view?: vscode.WebviewView;
  private ready = false;
  private batch: AgentEvent[] = [];
  private wantsFocus = false;

  register(context: vscode.ExtensionContext, actions: Actions): vscode.Disposable {
    const resolveWebviewView = (view: vscode.WebviewView) => {
      const { webview } = view;
      const dist = vscode.Uri.joinPath(context.extensionUri, 'dist');
      this.view = view;
      webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [dist] };
      webview.html = page(webview.asWebviewUri(dist).toString(), webview.cspSource, randomUUID());
      webview.onDidReceiveMessage(({ action, args }: FromView) =>
        attempt(() => Reflect.apply(actions[action], undefined, args)),
      );
      view.onDidDispose(() => {
        if (this.view !== view) return;
        this.view = undefined;
        this.ready = false;
      });
      this.showBadge();
    };
    return vscode.window.registerWebviewViewProvider(
      viewId,
      { resolveWebviewView },
      { webviewOptions: { retainContextWhenHidden: true } },
    );
  }

  /** Fills a page that has just loaded. */
  greet(...messages: ToView[]): void {
    this.ready = true;
    this.batch = [];
    for (const message of messages) this.post(message);
    this.post({ type: 'state', state: this.state });
    if (this.wantsFocus) this.post({ type: 'focus' });
    this.wantsFocus = false;
  }

  get isReady(): boolean {
    return this.ready;
  }

  update(state: Partial<ViewState>): void {
    this.state = { ...this.state, ...state };
    // JSON has no undefined, so the keys that were cleared travel as null.
    this.post({
      type: 'state',
      state: Object.fromEntries(Object.entries(state).map(([key, value]) => [key, value ?? null])),
    });
    if (state.questions) this.showBadge();
    this.changed.fire(this.state);
  }

  stream(event: AgentEvent): void {
    if (this.batch.push(event) === 1) setTimeout(() => this.flush(), batchMs);
  }

  post(message: ToView): void {
    this.flush();
    if (this.ready) void this.view?.webview.postMessage(message);
  }

  async focus(): Promise<void> {
    this.wantsFocus = !this.ready;
    await vscode.commands.executeCommand(`${viewId}.focus`);
    this.post({ type: 'focus' });
  }

  /** Shows the view, and leaves the keyboard where it is. */
  async reveal(): Promise<void> {
    await vscode.commands.executeCommand(`${viewId}.focus`, { preserveFocus: true });
  }

  private flush(): void {
    const events = this.batch;
    this.batch = [];
    if (events.length > 0) this.post({ type: 'events', events });
  }

  private showBadge(): void {
    const value = this.state.questions.length;
    if (this.view) this.view.badge = { value, tooltip: value ? `${count(value, 'approval')} pending` : '' };
  }
}
