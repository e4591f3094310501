import { h, iconButton } from './dom';

const nearEndPx = 24;

/** Follows the end of its content until the user scrolls away from it. */
export class Scroller {
  private readonly viewport: HTMLElement;
  private readonly jump = iconButton('arrow-down', 'Scroll to the end', () => this.follow());
  readonly element: HTMLElement;
  private following = true;
  private lastTop = 0;

  constructor(content: HTMLElement) {
    const viewport = (this.viewport = h(
      'main',
      { class: 'viewport', tabindex: '0', 'aria-label': 'Conversation' },
      content,
    ));
    this.element = h('div', 'scroller', viewport, this.jump);
    this.jump.classList.add('jump');
    this.jump.hidden = true;
    viewport.addEventListener('scroll', () => {
      const atEnd = viewport.scrollHeight - viewport.clientHeight - viewport.scrollTop < nearEndPx;
      if (atEnd || viewport.scrollTop < this.lastTop) this.following = atEnd;
      this.lastTop = viewport.scrollTop;
      this.jump.hidden = this.following;
    });
    // What the user unfolds should stay where they clicked.
    viewport.addEventListener('click', ({ target }) => {
      if ((target as Element).closest('summary') && viewport.scrollHeight > viewport.clientHeight)
        this.following = false;
    });
    const observer = new ResizeObserver(() => {
      if (this.following) this.follow();
      else this.jump.hidden = viewport.scrollHeight - viewport.clientHeight - viewport.scrollTop < nearEndPx;
    });
    observer.observe(content);
    observer.observe(viewport);
  }

  follow(): void {
    this.following = this.jump.hidden = true;
    this.viewport.scrollTop = this.viewport.scrollHeight;
    this.lastTop = this.viewport.scrollTop;
  }
}
