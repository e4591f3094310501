import { Conversation, type Draft, type Watcher } from './conversation';
import type { ChatParams, Mode } from './protocol';
import type { Server } from './server';
import type { Store } from './store';
import type { View } from './view';

const recentConversations = 5;

/** Which conversation the view shows, and those that are at work behind it. */
export class Chat {
  shown: Conversation;
  /** The conversations that run, or whose end the user has not seen yet. */
  private readonly active = new Set<Conversation>();
  private readonly watcher: Watcher = {
    changed: (conversation) => {
      if (conversation.running) this.active.add(conversation);
      if (conversation === this.shown) this.remember();
      this.draw();
    },
    added: (conversation, event) => conversation === this.shown && this.view.stream(event),
    replaced: (conversation) => conversation === this.shown && this.drawTranscript(),
    unsent: (draft) => void this.addToDraft(draft),
  };

  constructor(
    private readonly server: Server,
    private readonly view: View,
    private readonly store: Store,
  ) {
    this.shown = new Conversation(server, this.watcher);
  }

  /** Takes up where the window was, after a reload or a crash. */
  async restore(): Promise<void> {
    const { store, shown } = this;
    const [id, mode, effort] = await Promise.all([store.get('conversationId'), store.get('mode'), store.get('effort')]);
    const listed = await this.listRecent();
    if (!shown.running) shown.id ??= listed.find(({ conversationId }) => conversationId === id)?.conversationId;
    shown.mode ??= mode ?? undefined;
    this.view.update({ effort });
    this.draw();
    await Promise.all([...new Set([shown, ...this.active])].map((conversation) => conversation.load()));
  }

  /** Shows an earlier conversation, or with no id an empty one. A running turn goes on. */
  async open(id?: string): Promise<void> {
    const active = this.find(id);
    const conversation = active ?? new Conversation(this.server, this.watcher, id);
    if (!active) await conversation.load();
    this.shown = conversation;
    this.remember();
    this.drawTranscript();
    this.draw();
    await this.listRecent();
  }

  async delete(conversationId: string): Promise<void> {
    if (conversationId === this.shown.id) await this.open();
    const active = this.find(conversationId);
    await active?.stop();
    if (active) this.active.delete(active);
    this.draw();
    await this.server.request('agent/deleteConversation', { conversationId });
  }

  /** The conversation with this id, if it is at work in this view. */
  find(id?: string): Conversation | undefined {
    return id ? [...this.active].find((conversation) => conversation.id === id) : undefined;
  }

  async listRecent() {
    const { conversations } = await this.server.request('agent/listConversations', {});
    this.view.update({ recent: conversations.slice(0, recentConversations) });
    return conversations;
  }

  send(draft: Draft): Promise<void> {
    return this.shown.send(draft, this.options());
  }

  /** Goes on from just before a turn, with what was attached to it then. */
  async resend(turnId: string, message: string): Promise<void> {
    const { shown } = this;
    // A message that is only sent again may have come from a program.
    const typed = message !== shown.starts.find((start) => start.turnId === turnId)?.message;
    const params = { ...this.options(), message, typed, replaceTurnId: turnId, reuseContext: true };
    await shown.stop();
    await shown.run(params);
  }

  /** Goes on with the last turn from where it broke off. */
  async resume(conversation = this.shown): Promise<void> {
    if (!conversation.running) await conversation.run({ ...this.options(conversation), resume: true });
  }

  /** The user's choice holds for this workspace from now on. Planning is for one conversation only. */
  async chooseMode(mode: Mode): Promise<void> {
    await this.shown.setMode(mode);
    if (mode !== 'plan') await this.rememberMode(mode);
  }

  /** With a conversation's id, the server also settles its open question. */
  async rememberMode(mode: Mode, conversationId?: string): Promise<void> {
    await this.server.request('agent/setMode', { conversationId, mode, remember: true });
    await this.server.refreshStatus();
  }

  chooseEffort(effort: string): void {
    this.store.set('effort', effort);
    this.view.update({ effort });
  }

  /** Leaves plan mode for the user's usual one, and asks for the plan to be carried out. */
  async goAhead(): Promise<void> {
    await this.shown.setMode(this.usualMode === 'plan' ? 'agent' : this.usualMode);
    await this.send({ message: 'Go ahead with the plan.' });
  }

  async addToDraft({ message: text, context = [] }: Draft): Promise<void> {
    const images = context.filter((item) => 'image' in item);
    const [draft, attached = []] = await Promise.all([this.store.get('draft'), this.store.get('images')]);
    if (this.view.isReady) return this.view.post({ type: 'addToDraft', text, images });
    this.store.set('draft', [draft, text].filter(Boolean).join(' '));
    this.store.set('images', [...attached, ...images]);
  }

  draw(): void {
    const { shown, active } = this;
    const { status } = this.server;
    if (!shown.running && this.view.isVisible) active.delete(shown);
    // One that failed before it began has nothing to come back to.
    for (const each of active) if (!each.running && !each.id) active.delete(each);
    const model = status.model && (shown.model ?? status.model);
    this.view.update({
      conversationId: shown.id,
      running: shown.running,
      queued: shown.queued.map(({ message }) => message),
      reused: shown.rewound?.attachments ?? [],
      mode: shown.mode ?? this.usualMode,
      model,
      efforts: (model === status.model && status.efforts) || [],
      // Why the server does not run matters more than what failed because of it.
      failure: status.failure ? { message: status.failure, fix: 'restart' } : shown.failure,
      active: [...active].map(({ id, starts, running, events }) => ({
        conversationId: id,
        title: starts[0]?.message ?? '',
        running,
        failed: events.findLast((event) => event.type === 'done')?.stopReason === 'error',
      })),
    });
  }

  private get usualMode(): Mode {
    const { rememberedMode, mode } = this.server.status;
    return rememberedMode ?? mode ?? 'agent';
  }

  private options(conversation = this.shown): ChatParams {
    const { effort = '', efforts } = this.view.state;
    return { mode: conversation.mode ?? this.usualMode, effort: efforts.includes(effort) ? effort : undefined };
  }

  private remember(): void {
    this.store.set('conversationId', this.shown.id ?? '');
    this.store.set('mode', this.shown.mode ?? null);
  }

  private drawTranscript(): void {
    this.view.post({ type: 'transcript', events: this.shown.events });
  }
}
