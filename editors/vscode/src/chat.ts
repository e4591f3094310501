import * as vscode from 'vscode';
import { locate } from './editor';
import type { Failure } from './messages';
import type { AgentEvent, ContextItem, FailureData, Image, Mode, StartEvent } from './protocol';
import type { Review } from './review';
import type { Server } from './server';
import { sentWith, type Store } from './store';
import { messageOf } from './text';
import type { View } from './view';

const recentConversations = 5;

interface Turn {
  cancel: vscode.CancellationTokenSource;
  /** Settles at the start event, or at the end of a turn that had none. */
  begun: Promise<void>;
  ended: Promise<void>;
}

/** The conversation in the view. */
export class Chat {
  conversationId?: string;
  events: AgentEvent[] = [];
  private turn?: Turn;
  /** The server ended in the middle of a turn, which its stored form does not tell from Stop. */
  private lostTurn = false;
  /** The model that /model chose for this conversation, and the one of the settings at that time. */
  private chosen?: { model: string; insteadOf?: string };
  /** The model that the user has picked since then. The server keeps to /model until a request names another. */
  private picked?: string;

  constructor(
    private readonly server: Server,
    private readonly view: View,
    private readonly store: Store,
    private readonly review: Review,
  ) {}

  get running(): boolean {
    return this.turn !== undefined;
  }

  /** The model that answers next. A choice made with /model ends when the user picks another in the settings. */
  modelGiven(ofSettings?: string): string | undefined {
    if (ofSettings === undefined) return undefined;
    if (this.picked || (this.chosen && this.chosen.insteadOf !== ofSettings)) {
      this.chosen = undefined;
      this.picked = ofSettings;
    }
    return this.chosen?.model ?? ofSettings;
  }

  /** Takes up where the window was, after a reload or a crash. */
  async restore(): Promise<void> {
    const stored = this.conversationId ?? (await this.store.get('conversationId'));
    const listed = await this.listRecent();
    if (listed.some(({ conversationId }) => conversationId === stored)) await this.load(stored);
    if (this.lostTurn) this.showFailure({ message: 'The server stopped during that turn, and was started again.' });
    this.lostTurn = false;
    await this.review.resume(this.events, await this.store.get('turnsToReview'));
  }

  /** Shows an earlier conversation, or with no id an empty one. A running turn is stopped. */
  async open(conversationId?: string): Promise<void> {
    await this.stop();
    await this.load(conversationId);
    this.showFailure(undefined);
    await Promise.all([this.review.resume(this.events), this.listRecent()]);
  }

  async listRecent() {
    const { conversations } = await this.server.request('agent/listConversations', {});
    this.view.update({ recent: conversations.slice(0, recentConversations) });
    // A turn that began meanwhile may be of a conversation that is not listed yet.
    this.store.keepSent([this.conversationId ?? '', ...conversations.map(({ conversationId }) => conversationId)]);
    return conversations;
  }

  async send(message: string, context: ContextItem[]): Promise<void> {
    while (this.turn) {
      const { begun, ended } = this.turn;
      await begun;
      if (await this.steer(message)) return;
      await ended;
    }
    await this.run(message, context, true);
  }

  /** Goes on from just before a turn, with the attachments that it had. */
  async resend(turnId: string, message: string): Promise<void> {
    const start = this.events.find((event): event is StartEvent => event.type === 'start' && event.turnId === turnId);
    const labels = start?.attachments;
    const context =
      (await this.store.get(sentWith(this.conversationId ?? '', turnId))) ?? (await contextOf(labels ?? []));
    await this.stop();
    // A message that is only sent again may have come from a program.
    await this.run(message, context, message !== start?.message, turnId);
  }

  /** Sets the mode of the next turns, and of the one that runs. */
  async setMode(mode: Mode): Promise<void> {
    this.showMode(mode);
    await this.turn?.begun;
    const { conversationId } = this;
    if (this.turn && conversationId) await this.server.request('agent/setMode', { conversationId, mode });
  }

  /** Leaves plan mode for the user's default, and asks for the plan to be carried out. */
  async goAhead(): Promise<void> {
    const { defaultMode } = this.view.state;
    await this.setMode(defaultMode === 'plan' ? 'agent' : defaultMode);
    await this.send('Go ahead with the plan.', []);
  }

  async stop(): Promise<void> {
    while (this.turn) {
      this.turn.cancel.cancel();
      await this.turn.ended;
    }
  }

  async addToDraft(text: string, images: Image[] = []): Promise<void> {
    const [draft, attached = []] = await Promise.all([this.store.get('draft'), this.store.get('images')]);
    if (this.view.isReady) return this.view.post({ type: 'addToDraft', text, images });
    this.store.set('draft', [draft, text].filter(Boolean).join(' '));
    this.store.set('images', [...attached, ...images]);
  }

  private async load(conversationId?: string): Promise<void> {
    const stored = conversationId ? await this.server.request('agent/getConversation', { conversationId }) : undefined;
    // A message that was sent meanwhile has begun its turn in the conversation on the screen.
    if (this.turn) return;
    this.events = stored?.events ?? [];
    if (this.chosen && conversationId !== this.conversationId) this.showModel(this.server.status.model);
    this.setConversation(conversationId);
    this.view.post({ type: 'transcript', events: this.events });
  }

  private showMode(mode: Mode): void {
    this.store.set('mode', mode);
    this.view.update({ mode });
  }

  private showModel(model?: string): void {
    const insteadOf = this.server.status.model;
    this.chosen = model && model !== insteadOf ? { model, insteadOf } : undefined;
    this.picked = undefined;
    this.view.update({ model });
  }

  private setConversation(conversationId?: string): void {
    this.conversationId = conversationId;
    this.store.set('conversationId', conversationId ?? '');
  }

  private async steer(message: string): Promise<boolean> {
    const { conversationId } = this;
    if (!conversationId || !this.turn) return false;
    // It is listed first, as the steered event may come before the answer.
    this.view.update({ queued: [...this.view.state.queued, message] });
    const { accepted } = await this.server
      .request('agent/steer', { conversationId, message, typed: true })
      .catch(() => ({ accepted: false }));
    if (accepted) return true;
    const index = this.view.state.queued.lastIndexOf(message);
    // Not listed any more: the turn ended meanwhile, and put it back into the draft.
    if (index < 0) return true;
    this.view.update({ queued: this.view.state.queued.toSpliced(index, 1) });
    return false;
  }

  private async run(message: string, context: ContextItem[], typed: boolean, replaceTurnId?: string): Promise<void> {
    const [begun, begin] = signal();
    const [ended, end] = signal();
    const cancel = new vscode.CancellationTokenSource();
    this.turn = { cancel, begun, ended };
    this.showFailure(undefined);
    this.view.update({ running: true });
    let started = false;
    try {
      const params = {
        message,
        context,
        replaceTurnId,
        conversationId: this.conversationId,
        mode: this.view.state.mode,
        model: this.picked,
        typed,
      };
      await this.server.chat(params, cancel.token, (event) => {
        if (event.type === 'start') {
          started = true;
          this.start(event, context, replaceTurnId);
          // A command in the message, such as /plan, may have changed these.
          if (event.mode && event.mode !== params.mode && this.view.state.mode === params.mode)
            this.showMode(event.mode);
          this.showModel(event.model);
          begin();
        }
        if (event.type === 'mode') this.showMode(event.mode);
        this.add(event);
      });
    } catch (error) {
      const failure = cancel.token.isCancellationRequested ? undefined : failureOf(error);
      if (!started) {
        this.showFailure(failure);
        await this.addToDraft(
          message,
          context.filter((item) => 'image' in item),
        );
      } else if (this.events.at(-1)?.type !== 'done') {
        this.lostTurn = failure !== undefined;
        this.add({ type: 'done', stopReason: failure ? 'error' : 'cancelled', message: failure?.message });
      } else if (failure?.fix) {
        this.view.post({ type: 'keyRefused' });
      }
    } finally {
      const unread = this.view.state.queued.join('\n\n');
      if (unread) void this.addToDraft(unread);
      this.turn = undefined;
      this.view.update({ running: false, queued: [] });
      cancel.dispose();
      begin();
      end();
    }
  }

  private start(event: StartEvent, context: ContextItem[], replaceTurnId?: string): void {
    this.setConversation(event.conversationId);
    this.store.set(sentWith(event.conversationId, event.turnId), context);
    const replaced = this.events.findIndex((earlier) => earlier.type === 'start' && earlier.turnId === replaceTurnId);
    if (replaced < 0) return;
    this.events.length = replaced;
    this.view.post({ type: 'transcript', events: this.events });
  }

  private add(event: AgentEvent): void {
    this.view.stream(event);
    const last = this.events.at(-1);
    if ((event.type === 'text' || event.type === 'reasoning') && last?.type === event.type) {
      this.events[this.events.length - 1] = { type: event.type, text: (last.text ?? '') + (event.text ?? '') };
    } else if (event.type !== 'toolOutput') {
      this.events.push(event);
    }
    if (event.type === 'steered') this.view.update({ queued: this.view.state.queued.slice(1) });
  }

  private showFailure(failure: Failure | undefined): void {
    // Why the server does not run matters more than what failed because of it.
    if (!this.server.status.failure) this.view.update({ failure });
  }
}

function signal(): [Promise<void>, () => void] {
  let fire = () => {};
  const fired = new Promise<void>((resolve) => (fire = resolve));
  return [fired, fire];
}

const connectionLost = -32097;

function failureOf(error: unknown): Failure {
  const { code, data } = error as { code?: number; data?: FailureData };
  if (code === connectionLost) return { message: 'The server stopped during this turn.' };
  // The server's advice is about environment variables, and here there is a better way.
  if (data?.needsSetup) return { message: 'No model is set up yet.', fix: 'setUp' };
  return {
    message: messageOf(error),
    fix: data?.reason === 'noModel' || data?.reason === 'auth' ? 'setUp' : undefined,
  };
}

/** Finds the files of a turn that was sent from elsewhere. Its images are not to be had. */
async function contextOf(labels: string[]): Promise<ContextItem[]> {
  const places = await Promise.all(labels.filter((label) => label !== 'image').map(locate));
  return places.filter((place) => place !== undefined).map(({ uri, range }) => ({ uri: uri.toString(), range }));
}
