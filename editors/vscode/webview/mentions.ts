import { mention } from '../src/text';
import { fill, h, icon } from './dom';
import { act } from './host';

const maxShown = 50;

/** Completes `@path` in the input. */
export class Mentions {
  readonly element = h('ul', {
    id: 'mentions',
    class: 'mentions',
    role: 'listbox',
    'aria-label': 'Files',
    tabindex: '-1',
  });
  private paths: string[] = [];
  private selected = 0;

  constructor(private readonly input: HTMLTextAreaElement) {
    input.setAttribute('aria-autocomplete', 'list');
    input.setAttribute('aria-controls', this.element.id);
    input.addEventListener('input', () => {
      const typed = this.typed();
      if (typed) act('completePath', typed.query);
      else this.show([]);
    });
    input.addEventListener('blur', () => this.show([]));
    // The input keeps the focus.
    this.element.addEventListener('mousedown', (event) => event.preventDefault());
    this.show([]);
  }

  offer(query: string, paths: string[]): void {
    if (query === this.typed()?.query && document.activeElement === this.input) this.show(paths.slice(0, maxShown));
  }

  /** Reports whether the key was for the list. */
  handle({ key, isComposing, shiftKey }: KeyboardEvent): boolean {
    const { length } = this.paths;
    if (length === 0 || isComposing || shiftKey) return false;
    if (key === 'Escape' || !this.typed()) {
      this.show([]);
      return key === 'Escape';
    }
    if (key === 'ArrowDown' || key === 'ArrowUp')
      this.show(this.paths, (this.selected + length + (key === 'ArrowUp' ? -1 : 1)) % length);
    else if (key === 'Enter' || key === 'Tab') this.accept(this.paths[this.selected] ?? '');
    else return false;
    return true;
  }

  private typed(): { query: string; start: number } | undefined {
    const before = this.input.value.slice(0, this.input.selectionStart);
    const match = /(?<=^|\s)@(?:"([^"\n]*)|([^\s"]*))$/.exec(before);
    return match ? { query: match[1] ?? match[2] ?? '', start: match.index } : undefined;
  }

  private accept(path: string): void {
    const typed = this.typed();
    if (!typed) return;
    this.input.setRangeText(`${mention(path)} `, typed.start, this.input.selectionStart, 'end');
    this.input.dispatchEvent(new Event('input'));
  }

  private show(paths: string[], selected = 0): void {
    this.paths = paths;
    this.selected = selected;
    this.element.hidden = paths.length === 0;
    fill(this.element, ...paths.map((path, index) => this.drawOption(path, index)));
    this.input.setAttribute('aria-activedescendant', paths.length > 0 ? `mention-${selected}` : '');
    this.element.children[selected]?.scrollIntoView({ block: 'nearest' });
  }

  private drawOption(path: string, index: number): HTMLElement {
    const slash = path.lastIndexOf('/', path.length - 2);
    const option = h(
      'li',
      { id: `mention-${index}`, role: 'option', 'aria-selected': String(index === this.selected) },
      icon(path.endsWith('/') ? 'folder' : 'file'),
      h('span', 'label', path.slice(slash + 1), slash > 0 && h('span', 'folder', path.slice(0, slash))),
    );
    option.addEventListener('click', () => this.accept(path));
    return option;
  }
}
