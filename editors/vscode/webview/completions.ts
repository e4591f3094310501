import { mention } from '../src/text';
import { fill, h, icon } from './dom';
import { ask } from './host';

const maxShown = 50;

interface Option {
  insert: string;
  icon: string;
  label: string;
  note: string;
}

async function paths(query: string): Promise<Option[]> {
  return (await ask('completePath', query)).map((path) => {
    const slash = path.lastIndexOf('/', path.length - 2);
    const picture = path.endsWith('/') ? 'folder' : 'file';
    return {
      insert: mention(path),
      icon: picture,
      label: path.slice(slash + 1),
      note: path.slice(0, Math.max(slash, 0)),
    };
  });
}

async function commands(query: string): Promise<Option[]> {
  const position = (name: string) => name.toLowerCase().indexOf(query.toLowerCase());
  return (await ask('listCommands'))
    .filter(({ name }) => position(name) >= 0)
    .sort((a, b) => position(a.name) - position(b.name))
    .map(({ name, argumentHint = '', description, source }) => ({
      insert: `/${name}`,
      icon: source === 'skill' ? 'book' : source === 'mcp' ? 'plug' : 'zap',
      label: `/${name} ${argumentHint}`.trim(),
      note: description,
    }));
}

/** Completes `@path` anywhere in the input, and `/command` at its start. */
export class Completions {
  readonly element = h('ul', {
    id: 'completions',
    class: 'completions',
    role: 'listbox',
    'aria-label': 'Completions',
    tabindex: '-1',
  });
  private options: Option[] = [];
  private selected = 0;

  constructor(private readonly input: HTMLTextAreaElement) {
    input.setAttribute('aria-autocomplete', 'list');
    input.setAttribute('aria-controls', this.element.id);
    input.addEventListener('input', () => void this.offer());
    input.addEventListener('blur', () => this.show([]));
    // The input keeps the focus.
    this.element.addEventListener('mousedown', (event) => event.preventDefault());
    this.show([]);
  }

  /** Reports whether the key was for the list. */
  handle({ key, isComposing, shiftKey }: KeyboardEvent): boolean {
    const option = this.options[this.selected];
    if (!option || isComposing || shiftKey) return false;
    const typed = this.typed();
    if (key === 'Escape' || !typed) {
      this.show([]);
      return key === 'Escape';
    }
    const { length } = this.options;
    // A command that is typed in full is sent by the first Enter.
    const isComplete = typed.list === commands && typed.text === option.insert;
    if (key === 'ArrowDown' || key === 'ArrowUp')
      this.show(this.options, (this.selected + length + (key === 'ArrowUp' ? -1 : 1)) % length);
    else if (key === 'Tab' || (key === 'Enter' && !isComplete)) this.accept(option);
    else return false;
    return true;
  }

  private async offer(): Promise<void> {
    const typed = this.typed();
    if (!typed) return this.show([]);
    const options = await typed.list(typed.query);
    if (typed.text === this.typed()?.text && document.activeElement === this.input)
      this.show(options.slice(0, maxShown));
  }

  /** The word before the cursor, where it is one to complete. */
  private typed() {
    const before = this.input.value.slice(0, this.input.selectionStart);
    if (/^\/\S*$/.test(before)) return { text: before, query: before.slice(1), list: commands };
    const match = /(?<=^|\s)@(?:"([^"\n]*)|([^\s"]*))$/.exec(before);
    return match ? { text: match[0], query: match[1] ?? match[2] ?? '', list: paths } : undefined;
  }

  private accept({ insert }: Option): void {
    const typed = this.typed();
    if (!typed) return;
    const end = this.input.selectionStart;
    this.input.setRangeText(`${insert} `, end - typed.text.length, end, 'end');
    this.input.dispatchEvent(new Event('input'));
  }

  private show(options: Option[], selected = 0): void {
    this.options = options;
    this.selected = selected;
    this.element.hidden = options.length === 0;
    fill(this.element, ...options.map((option, index) => this.drawOption(option, index)));
    this.input.setAttribute('aria-activedescendant', options.length > 0 ? `completion-${selected}` : '');
    this.element.children[selected]?.scrollIntoView({ block: 'nearest' });
  }

  private drawOption(option: Option, index: number): HTMLElement {
    const element = h(
      'li',
      {
        id: `completion-${index}`,
        role: 'option',
        'aria-selected': String(index === this.selected),
        title: option.note,
      },
      icon(option.icon),
      h('span', 'label', option.label, option.note && h('span', 'folder', option.note)),
    );
    element.addEventListener('click', () => this.accept(option));
    return element;
  }
}
