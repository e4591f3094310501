import type { ViewState } from '../src/messages';
import type { Image, Mode, Usage } from '../src/protocol';
import { dollars } from '../src/text';
import { Attachments } from './attachments';
import { Completions } from './completions';
import { button, fill, h, icon, iconButton, submits } from './dom';
import { act } from './host';

const modes: Record<Mode, [label: string, meaning: string]> = {
  agent: ['Agent', 'Asks before it changes a file or runs a command'],
  autoEdit: ['Auto-edit', 'Changes files unasked; commands still ask'],
  auto: ['Auto', 'Changes files and runs sandboxed commands unasked'],
  plan: ['Plan', 'Only looks'],
};

/** The input, with its attachments, mode, model, effort, cost and context use. */
export class Composer {
  private readonly input = h('textarea', { rows: '1', 'aria-label': 'Message' });
  private readonly completions = new Completions(this.input);
  readonly attachments = new Attachments(() => this.focus());
  private readonly mode = h(
    'select',
    { 'aria-label': 'Mode' },
    ...Object.entries(modes).map(([value, [label, title]]) => h('option', { value, title }, label)),
  );
  private readonly model = button('picker model', () => act('run', 'pickModel'));
  private readonly effort = h('select', { 'aria-label': 'Reasoning effort', title: 'Reasoning effort' });
  private readonly effortPicker = h('span', 'picker choose', this.effort, icon('lightbulb'));
  private readonly cost = h('span', { class: 'cost', title: 'What this conversation has cost' });
  private readonly usage = button('picker usage', () => act('run', 'compact'));
  private readonly stop = iconButton('stop-circle', 'Stop', () => {
    act('stop');
    this.focus();
  });
  private readonly send = iconButton('arrow-up', 'Send', () => this.submit());
  readonly element = h(
    'div',
    'composer',
    this.completions.element,
    h(
      'div',
      'input-box',
      this.attachments.element,
      this.input,
      h(
        'div',
        'toolbar',
        h('span', 'picker choose', this.mode, icon('chevron-down')),
        this.model,
        this.effortPicker,
        h('span', 'spacer'),
        this.cost,
        this.usage,
        this.stop,
        this.send,
      ),
    ),
  );
  private running = false;

  constructor(private readonly onSend: () => void) {
    this.send.classList.add('send');
    this.usage.hidden = true;
    this.mode.addEventListener('change', () => act('setMode', this.mode.value as Mode));
    this.effort.addEventListener('change', () => act('setEffort', this.effort.value));
    this.input.addEventListener('input', () => this.changed());
    this.input.addEventListener('keydown', (event) => {
      if (this.completions.handle(event)) event.preventDefault();
      else if (event.key === 'Escape' && this.running && !event.isComposing) act('stop');
      else if (submits(event)) {
        event.preventDefault();
        this.submit();
      }
    });
    this.input.addEventListener('paste', (event) => {
      const files = [...(event.clipboardData?.files ?? [])];
      // Office programs copy a picture of the text beside the text.
      if (files.length === 0 || event.clipboardData?.getData('text/plain')) return;
      event.preventDefault();
      void this.attachments.paste(files);
    });
  }

  focus(): void {
    this.input.focus();
  }

  add(text: string, images: Image[] = []): void {
    this.attachments.addImages(images);
    if (!text) return;
    this.input.value += (/\S$/.test(this.input.value) ? ' ' : '') + text;
    this.changed();
  }

  show({ mode, model, efforts, effort = '', running, failure }: ViewState): void {
    this.running = running;
    this.mode.value = mode;
    this.mode.title = modes[mode][1];
    this.model.title = model ? `Model: ${model}` : 'Choose a model';
    this.model.ariaLabel = this.model.title;
    fill(
      this.model,
      h(
        'span',
        'label',
        model ? model.slice(model.indexOf('/') + 1) : model === '' || failure ? 'No model' : 'Starting…',
      ),
      icon('chevron-down'),
    );
    const levels = efforts.map((value) => h('option', { value }, value.charAt(0).toUpperCase() + value.slice(1)));
    fill(this.effort, new Option('Default', ''), ...levels);
    this.effort.value = efforts.includes(effort) ? effort : '';
    this.effortPicker.hidden = efforts.length === 0;
    this.input.placeholder = running ? 'Steer the agent' : 'Ask anything, @ for files, / for commands';
    this.stop.hidden = !running;
    this.showSend();
  }

  showUsage(usage: Usage | undefined): void {
    this.cost.textContent = usage?.conversationCost ? dollars(usage.conversationCost) : '';
    this.usage.hidden = !usage?.contextWindow;
    if (!usage?.contextWindow) return;
    const percent = Math.min(100, Math.ceil((100 * usage.contextTokens) / usage.contextWindow));
    const title = `Context: ${usage.contextTokens.toLocaleString()} of ${usage.contextWindow.toLocaleString()} tokens. Click to compact.`;
    if (this.usage.title === title) return;
    this.usage.title = this.usage.ariaLabel = title;
    this.usage.style.setProperty('--used', `${percent}%`);
    fill(this.usage, h('span', 'ring'), h('span', 'percent', `${percent}%`));
  }

  private changed(): void {
    act('saveDraft', this.input.value);
    this.showSend();
  }

  private showSend(): void {
    this.send.disabled = this.input.value.trim() === '';
    this.send.hidden = this.running && this.send.disabled;
  }

  private submit(): void {
    const message = this.input.value.trim();
    if (!message) return;
    this.input.value = '';
    this.input.dispatchEvent(new Event('input'));
    act('send', message, this.attachments.take());
    this.onSend();
    this.focus();
  }
}
