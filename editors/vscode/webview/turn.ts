import type { AgentEvent, DoneEvent, Mode, StartEvent, StopReason } from '../src/protocol';
import { dollars } from '../src/text';
import { TurnChanges } from './changes';
import { button, h, icon, iconButton } from './dom';
import { act } from './host';
import { drawMessage, drawSteering } from './message';
import { copy, Prose } from './prose';
import { ToolLine } from './tool';

const endings: Partial<Record<StopReason, string>> = {
  cancelled: 'Stopped.',
  denied: 'Denied. Say what to do instead.',
  length: 'The answer reached the model’s output limit.',
  refusal: 'The model refused to answer.',
  stepLimit: 'The turn reached its limit of steps.',
  costLimit: 'The turn reached its limit of cost.',
  hook: 'A hook ended the turn.',
  loop: 'The model kept repeating one call, so the turn was ended.',
};

export function drawNotice(
  level: string,
  message: string | HTMLElement,
  ...actions: (HTMLElement | false)[]
): HTMLElement {
  const kind = level === 'error' || level === 'warning' ? level : 'info';
  const buttons = actions.some(Boolean) && h('div', 'buttons', ...actions);
  return h('div', `notice ${kind}`, icon(kind), h('div', {}, h('div', 'notice-text', message), buttons));
}

interface Part {
  type: 'text' | 'reasoning';
  prose: Prose;
  element: HTMLElement;
}

/** One message of the user's and all that follows from it. */
export class Turn {
  private readonly body = h('div', { class: 'answer', role: 'group', 'aria-label': 'Agent' });
  readonly changes: TurnChanges;
  readonly element: HTMLElement;
  private parts: Part[] = [];
  /** The part that the next delta of its type joins. */
  private open?: Part;
  /** How many of the parts a retry leaves standing. */
  private settled = 0;
  /** The calls with no result yet. A later step may use an id again. */
  private readonly calls = new Map<string, ToolLine>();

  private readonly retries: HTMLElement[] = [];

  private mode?: Mode;
  private hasChanges = false;
  private cost?: number;
  /** Sending the message again would drop nothing that the user said or that was done. */
  private isRepeatable: boolean;

  constructor(private readonly start: StartEvent) {
    this.mode = start.mode;
    this.isRepeatable = !start.resumed;
    this.changes = new TurnChanges(start.turnId);
    this.element = h('article', 'turn', !start.resumed && drawMessage(start), this.body, this.changes.element);
  }

  get text(): string {
    return this.parts
      .filter(({ type }) => type === 'text')
      .map(({ prose }) => prose.source)
      .join('\n\n');
  }

  get hasRunningCall(): boolean {
    return this.calls.size > 0;
  }

  /** Once another turn follows, one stray click on a retry would drop it. */
  retire(): void {
    for (const retry of this.retries) retry.remove();
  }

  add(event: AgentEvent): void {
    switch (event.type) {
      case 'text':
      case 'reasoning':
        return this.partFor(event.type).prose.append(event.text ?? '');
      case 'toolCall': {
        const line = new ToolLine(event);
        this.calls.set(event.callId, line);
        return this.append(line.element);
      }
      case 'toolOutput':
        return this.calls.get(event.callId)?.addOutput(event.text ?? '');
      case 'toolResult':
        this.calls.get(event.callId)?.finish(event.result);
        this.calls.delete(event.callId);
        this.hasChanges ||= Boolean(event.result.changes?.length);
        if (event.result.code === 'DENIED') this.isRepeatable = false;
        this.settled = this.parts.length;
        return;
      case 'steered':
        this.settled = this.parts.length;
        this.isRepeatable = false;
        return this.append(drawSteering(event.message, event.attachments));
      case 'usage':
        this.cost = event.usage.cost;
        return;
      case 'mode':
        this.mode = event.mode;
        return;
      case 'reset':
        for (const { element } of this.parts.splice(this.settled)) element.remove();
        this.open = undefined;
        return;
      case 'notice':
        return this.append(drawNotice(event.level, event.message));
      case 'done':
        return this.end(event);
    }
  }

  private append(element: HTMLElement): void {
    this.open?.prose.close();
    this.open = undefined;
    this.body.append(element);
  }

  private partFor(type: Part['type']): Part {
    if (this.open?.type === type) return this.open;
    const prose = new Prose();
    const element =
      type === 'text'
        ? prose.element
        : h(
            'details',
            'fold reasoning',
            h('summary', {}, icon('lightbulb'), h('span', 'label', 'Reasoning'), icon('chevron-right chevron')),
            h('div', 'fold-body', prose.element),
          );
    this.append(element);
    this.open = { type, prose, element };
    this.parts.push(this.open);
    return this.open;
  }

  private end(done: DoneEvent): void {
    this.open?.prose.close();
    this.open = undefined;
    for (const line of this.calls.values()) line.finish();
    this.calls.clear();
    const ending = this.drawEnding(done);
    if (ending) this.append(ending);
    this.changes.element.hidden = !this.hasChanges;
    const { turnId, message = '', model, effort } = this.start;
    const copyButton: HTMLElement = iconButton('copy', 'Copy the answer', () => copy(this.text, copyButton));
    const again =
      this.isRepeatable &&
      !this.hasChanges &&
      done.stopReason !== 'error' &&
      this.whileLatest(iconButton('refresh', 'Answer again', () => act('resend', turnId, message)));
    const facts = [model, effort, this.cost && dollars(this.cost)].filter(Boolean).join(' · ');
    this.element.append(h('div', 'turn-footer', this.text !== '' && copyButton, again, h('span', 'label', facts)));
  }

  private drawEnding({
    stopReason,
    message,
    canResume,
    interrupted,
    reason,
    provider,
  }: DoneEvent): HTMLElement | undefined {
    const offer = (style: string, title: string, run: () => void) => this.whileLatest(button(style, run, title));
    const resume = (title: string) => offer('secondary', title, () => act('resume'));
    if (reason === 'auth' && provider) {
      // The server's message names a setting or a variable, and a key that is stored here would override either.
      const details = h('details', 'detail', h('summary', {}, 'Details'), message);
      const newKey = offer('primary', 'Enter another key', () => act('replaceKey', provider));
      return drawNotice(
        'error',
        h('div', {}, `The key for ${provider} is missing or was refused.`, details),
        newKey,
        resume('Try again'),
      );
    }
    if (stopReason === 'error') return drawNotice('error', message ?? 'The turn failed.', resume('Try again'));
    const ending = interrupted ? 'Interrupted, as the window was reloaded or the server ended.' : endings[stopReason];
    if (ending) return drawNotice('info', ending, canResume === true && resume('Continue'));
    if (this.mode !== 'plan' || this.start.local) return undefined;
    return h(
      'div',
      'buttons',
      offer('primary', 'Go ahead', () => act('goAhead')),
    );
  }

  private whileLatest(control: HTMLElement): HTMLElement {
    this.retries.push(control);
    return control;
  }
}
