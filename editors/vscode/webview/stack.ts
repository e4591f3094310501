import { h } from './dom';

const linesInGroup = 100;
const groupsInSection = 10;

/**
 * A list that only grows. Its children stand in groups, and those in sections. The browser skips a full one that is
 * off the screen, so layout does not get slower with the length of the list.
 */
export class Stack {
  private section?: HTMLElement;
  private group?: HTMLElement;
  private lines = 0;

  constructor(private readonly parent: HTMLElement) {}

  /** `lines` is about how tall the child is. */
  add(child: Element, lines: number): void {
    if (!this.group || this.lines >= linesInGroup) {
      this.group?.classList.add('full');
      if (!this.section || this.section.childElementCount >= groupsInSection) {
        this.section?.classList.add('full');
        this.section = this.parent.appendChild(h('div', 'section'));
      }
      this.group = this.section.appendChild(h('div', 'group'));
      this.lines = 0;
    }
    this.lines += lines;
    this.group.append(child);
  }
}
