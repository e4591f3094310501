import * as vscode from 'vscode';
import type { Failure } from './messages';
import type { AgentEvent, ChatParams, ContextItem, FailureData, Mode, StartEvent } from './protocol';
import type { Server } from './server';
import { appendEvent, messageOf } from './text';

/** A message and what is attached to it. */
export interface Draft {
  message: string;
  context?: ContextItem[];
}

/** Whoever shows a conversation. */
export interface Watcher {
  changed: (conversation: Conversation) => void;
  added: (conversation: Conversation, event: AgentEvent) => void;
  replaced: (conversation: Conversation) => void;
  /** The server did not take this message, so the user should have it back. */
  unsent: (draft: Draft) => void;
}

interface Turn {
  cancel: vscode.CancellationTokenSource;
  /** Settles at the start event, or at the end of a turn that had none. */
  begun: Promise<void>;
  ended: Promise<void>;
}

/** One conversation and its running turn, whether or not it is on the screen. */
export class Conversation {
  events: AgentEvent[] = [];
  /** Messages for the running turn that the model does not have yet. */
  queued: Draft[] = [];
  failure?: Failure;
  /** Without these, the workspace's mode and the model of the settings hold. */
  mode?: Mode;
  model?: string;
  /** The turn that the user went back to, whose attachments go with the next message. */
  rewound?: { turnId: string; attachments: string[] };
  private turn?: Turn;

  constructor(
    private readonly server: Server,
    private readonly watcher: Watcher,
    public id?: string,
  ) {}

  get running(): boolean {
    return this.turn !== undefined;
  }

  get starts(): StartEvent[] {
    return this.events.filter((event) => event.type === 'start');
  }

  async load(): Promise<void> {
    if (!this.id) return;
    const { events } = await this.server.request('agent/getConversation', { conversationId: this.id });
    // A turn that began meanwhile is streaming into the events that are here.
    if (this.turn) return;
    this.events = events;
    this.watcher.replaced(this);
  }

  /** Steers the running turn, or else starts one. */
  async send(draft: Draft, options: ChatParams): Promise<void> {
    while (this.turn) {
      const { begun, ended } = this.turn;
      await begun;
      if (await this.steer(draft)) return;
      await ended;
    }
    const reused = this.rewound && { replaceTurnId: this.rewound.turnId, reuseContext: true };
    await this.run({ ...options, ...draft, ...reused, typed: true });
  }

  /** Sets the mode of the next turns, and of the one that runs. */
  async setMode(mode: Mode): Promise<void> {
    this.mode = mode;
    this.watcher.changed(this);
    await this.turn?.begun;
    if (this.turn && this.id) await this.server.request('agent/setMode', { conversationId: this.id, mode });
  }

  async stop(): Promise<void> {
    while (this.turn) {
      this.turn.cancel.cancel();
      await this.turn.ended;
    }
  }

  async run(params: ChatParams): Promise<void> {
    const [begun, begin] = signal();
    const [ended, end] = signal();
    const cancel = new vscode.CancellationTokenSource();
    this.turn = { cancel, begun, ended };
    this.failure = undefined;
    this.watcher.changed(this);
    let started = false;
    try {
      await this.server.chat({ ...params, conversationId: this.id, model: this.model }, cancel.token, (event) => {
        if (event.type === 'start') {
          started = true;
          this.start(event, params);
          begin();
        }
        this.add(event);
      });
    } catch (error) {
      const failure = cancel.token.isCancellationRequested ? undefined : failureOf(error);
      if (!started) {
        this.failure = failure;
        this.watcher.unsent({ message: params.message ?? '', context: params.context });
      } else if (this.events.at(-1)?.type !== 'done') {
        this.add({ type: 'done', stopReason: 'cancelled', interrupted: failure !== undefined, canResume: true });
      }
    } finally {
      for (const draft of this.queued.splice(0)) this.watcher.unsent(draft);
      this.turn = undefined;
      this.watcher.changed(this);
      cancel.dispose();
      begin();
      end();
    }
  }

  private async steer(draft: Draft): Promise<boolean> {
    if (!this.id || !this.turn) return false;
    // It is listed first, as the steered event may come before the answer.
    this.queued.push(draft);
    this.watcher.changed(this);
    const { accepted } = await this.server
      .request('agent/steer', { conversationId: this.id, ...draft, typed: true })
      .catch(() => ({ accepted: false }));
    // Not listed any more: the turn ended meanwhile, and put it back into the input.
    if (accepted || !this.queued.includes(draft)) return true;
    this.queued = this.queued.filter((other) => other !== draft);
    this.watcher.changed(this);
    return false;
  }

  private start(event: StartEvent, params: ChatParams): void {
    this.id = event.conversationId;
    this.rewound = undefined;
    // A command in the message, such as /plan or /model, may have changed these.
    if ((this.mode ?? params.mode) === params.mode) this.mode = event.mode ?? params.mode;
    if (this.model || event.model !== this.server.status.model) this.model = event.model || undefined;
    const replaced = this.events.findIndex((old) => old.type === 'start' && old.turnId === params.replaceTurnId);
    if (replaced < 0) return;
    this.events.length = replaced;
    this.watcher.replaced(this);
  }

  private add(event: AgentEvent): void {
    // A command's result has all of its output again.
    if (event.type !== 'toolOutput') appendEvent(this.events, event);
    if (event.type === 'mode') this.mode = event.mode;
    if (event.type === 'steered') this.queued.shift();
    this.watcher.added(this, event);
    if (['start', 'mode', 'steered'].includes(event.type)) this.watcher.changed(this);
  }
}

function signal(): [Promise<void>, () => void] {
  let fire = () => {};
  const fired = new Promise<void>((resolve) => (fire = resolve));
  return [fired, fire];
}

function failureOf(error: unknown): Failure {
  const { data } = error as { data?: FailureData };
  // The server's advice is about environment variables, and here there is a better way.
  if (data?.needsSetup) return { message: 'No model is set up yet.', fix: 'setUp' };
  return {
    message: messageOf(error),
    fix: data?.reason === 'noModel' || data?.reason === 'auth' ? 'setUp' : undefined,
  };
}
