import type { AgentEvent, Mode, StartEvent, StopReason } from '../src/protocol';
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
  stepLimit: 'The turn reached its limit of steps. Send a message to go on.',
  loop: 'The model kept repeating one call, so the turn was ended.',
};

export function drawNotice(level: string, message: string, ...actions: (HTMLElement | false)[]): HTMLElement {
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
  /** Where the turn's changed files go. */
  readonly changes = h('div');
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

  constructor(private readonly start: StartEvent) {
    this.mode = start.mode;
    this.element = h('article', 'turn', drawMessage(start), this.body, this.changes);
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

  /** Adds a way out to the error that ended the turn. */
  offer(fix: HTMLElement): void {
    this.body.querySelector('.notice.error .buttons')?.prepend(fix);
    this.retries.push(fix);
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
        this.settled = this.parts.length;
        return;
      case 'steered':
        this.settled = this.parts.length;
        return this.append(drawSteering(event.message));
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
        return this.end(event.stopReason, event.message);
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

  private end(reason: StopReason, message = 'The turn failed.'): void {
    this.open?.prose.close();
    this.open = undefined;
    for (const line of this.calls.values()) line.finish();
    this.calls.clear();
    const retry = () => act('resend', this.start.turnId, this.start.message);
    const failed = reason === 'error';
    const again = failed ? button('secondary', retry, 'Try again') : iconButton('refresh', 'Answer again', retry);
    this.retries.push(again);
    const ending = endings[reason];
    if (failed) this.append(drawNotice('error', message, again));
    else if (ending) this.append(drawNotice('info', ending));
    else if (this.mode === 'plan' && !this.start.local) {
      const goAhead = button('primary', () => act('goAhead'), 'Go ahead');
      this.retries.push(goAhead);
      this.append(h('div', 'buttons', goAhead));
    }
    const copyButton: HTMLElement = iconButton('copy', 'Copy the answer', () => copy(this.text, copyButton));
    this.element.append(
      h('div', 'turn-footer', this.text !== '' && copyButton, !failed && again, h('span', 'label', this.start.model)),
    );
  }
}
