import { h } from './dom';

/**
 * A list that only grows. Its children stand in groups, and the browser skips a full group that is off the screen,
 * so that layout does not get slower with the length of the list.
 */
export class Stack {
  private group?: HTMLElement;

  constructor(
    private readonly parent: HTMLElement,
    private readonly groupSize: number,
  ) {}

  add(child: Element): void {
    if (!this.group || this.group.childElementCount >= this.groupSize) {
      this.group?.classList.add('full');
      this.group = this.parent.appendChild(h('div', 'group'));
    }
    this.group.append(child);
  }
}
