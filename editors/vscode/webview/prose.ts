import { announce, h } from './dom';
import { act } from './host';
import { markdown } from './markdown';
import { Splitter, type Piece } from './splitter';
import { Stack } from './stack';

const maxRedrawnChars = 20_000;

/** Markdown that is drawn as it streams. */
export class Prose {
  private readonly finished = h('div');
  private readonly tail = h('div');
  readonly element = h('div', 'prose', this.finished, this.tail);
  private readonly stack = new Stack(this.finished);
  private readonly splitter = new Splitter();
  /** The lines of the last finished code block, which a later piece may continue. */
  private code?: { element: HTMLElement; stack: Stack };
  private codeTail?: Element;
  private hasSeams = false;
  source = '';

  append(text: string): void {
    this.source += text;
    this.codeTail?.remove();
    for (const piece of this.splitter.push(text)) this.finish(piece);
    const { element, code } = this.draw(this.splitter.tail);
    this.tail.replaceChildren(element);
    this.codeTail = code;
    if (code) this.code?.element.append(code);
  }

  /** Draws a text of ordinary length once more, whole, where a block was cut: a cut can upset the highlighting. */
  close(): void {
    if (!this.hasSeams || this.source.length > maxRedrawnChars) return;
    this.finished.replaceChildren();
    this.tail.replaceChildren(this.draw({ source: this.source }).element);
  }

  private finish(piece: Piece): void {
    const { element, code } = this.draw(piece);
    const height = piece.source.split('\n').length;
    if (code) this.code?.stack.add(code, height);
    if (!element.hasChildNodes()) return;
    this.stack.add(element, height);
    const lines = element.querySelector<HTMLElement>(':scope > .code:last-child pre');
    this.code = lines ? { element: lines, stack: new Stack(lines.appendChild(h('div'))) } : undefined;
  }

  /** The lines that continue a code block come apart from the rest, to join that block. */
  private draw({ source, continues, firstNumber }: Piece): { element: HTMLElement; code?: Element } {
    this.hasSeams ||= Boolean(continues ?? firstNumber);
    const element = h('div', continues === 'table' ? 'continues-table' : '');
    element.innerHTML = markdown.render(source);
    if (firstNumber && element.firstElementChild instanceof HTMLOListElement)
      element.firstElementChild.start = firstNumber;
    if (continues !== 'code') return { element };
    const code = element.querySelector('code') ?? undefined;
    element.firstElementChild?.remove();
    return { element, code };
  }
}

/** Handles the links and buttons in every Prose below `root`. */
export function handleProse(root: HTMLElement): void {
  root.addEventListener('click', ({ target }) => {
    const clicked = (target as Element).closest<HTMLElement>('[data-path], [data-code]');
    if (clicked?.dataset.path) act('openPath', clicked.dataset.path);
    if (!clicked?.dataset.code) return;
    const code = clicked.closest('.code')?.querySelector('pre')?.textContent ?? '';
    if (clicked.dataset.code === 'insert') act('insert', code);
    else copy(code, clicked);
  });
  root.addEventListener('keydown', ({ key, target }) => {
    if (key === 'Enter' && target instanceof HTMLElement && target.dataset.path) target.click();
  });
}

export function copy(text: string, clicked: HTMLElement): void {
  act('copy', text);
  announce('Copied');
  const classes = clicked.firstElementChild?.classList;
  classes?.replace('codicon-copy', 'codicon-check');
  setTimeout(() => classes?.replace('codicon-check', 'codicon-copy'), 1500);
}
