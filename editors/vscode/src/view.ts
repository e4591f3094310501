import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import { initialState, type Actions, type FromView, type ToView, type ViewState } from './messages';
import { attempt } from './notify';
import { page } from './page';
import type { AgentEvent } from './protocol';

const viewId = 'agentLs.chat';
const batchMs = 16;

/** The chat's webview. It may be closed at any time, so it is told everything again when it says it is ready. */
export class View {
  state = initialState;
  private readonly changed = new vscode.EventEmitter<ViewState>();
  readonly onChange = this.changed.event;
  private readonly shown = new vscode.EventEmitter<void>();
  readonly onShow = this.shown.event;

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
      webview.onDidReceiveMessage(({ action, args, id }: FromView) =>
        attempt(async () => {
          const result: unknown = await Reflect.apply(actions[action], undefined, args);
          if (id) this.post({ type: 'reply', id, result });
        }),
      );
      view.onDidChangeVisibility(() => view.visible && this.shown.fire());
      view.onDidDispose(() => {
        if (this.view !== view) return;
        this.view = undefined;
        this.ready = false;
      });
      this.shown.fire();
      this.changed.fire(this.state);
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

  get isVisible(): boolean {
    return this.view?.visible ?? false;
  }

  set badge(badge: vscode.ViewBadge) {
    if (this.view) this.view.badge = badge;
  }

  /** The view hears only of what differs, as it would otherwise redraw what has the focus. */
  update(state: Partial<ViewState>): void {
    const changes = Object.entries(state).filter(
      ([key, value]) => !isDeepStrictEqual(value, this.state[key as keyof ViewState]),
    );
    if (changes.length === 0) return;
    this.state = { ...this.state, ...state };
    // JSON has no undefined, so the keys that were cleared travel as null.
    this.post({ type: 'state', state: Object.fromEntries(changes.map(([key, value]) => [key, value ?? null])) });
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
}
