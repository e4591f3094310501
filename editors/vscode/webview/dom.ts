type Child = Node | string | false | null | undefined;
type Attributes = Record<string, string | undefined>;

/** Makes an element. Strings among its children are always text. */
export function h<T extends keyof HTMLElementTagNameMap>(
  tag: T,
  attributes: string | Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[T] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(typeof attributes === 'string' ? { class: attributes } : attributes)) {
    if (value) element.setAttribute(name, value);
  }
  fill(element, ...children);
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
}

/** Fills an element anew. Where the keyboard was on one of its buttons, it stays at that place. */
export function refill(element: Element, ...children: Child[]): void {
  const buttons = () => [...element.querySelectorAll('button')];
  const place = document.hasFocus() ? buttons().findIndex((each) => each === document.activeElement) : -1;
  fill(element, ...children);
  if (place >= 0) (buttons()[place] ?? buttons().at(-1))?.focus();
}

export function icon(name: string): HTMLElement {
  return h('span', { class: `codicon codicon-${name}`, 'aria-hidden': 'true' });
}

export function button(
  attributes: string | Attributes,
  onClick: (event: MouseEvent) => unknown,
  ...children: Child[]
): HTMLButtonElement {
  const element = h('button', attributes, ...children);
  element.addEventListener('click', onClick);
  return element;
}

export function iconButton(name: string, label: string, onClick: () => void): HTMLButtonElement {
  return button({ class: 'icon-button', title: label, 'aria-label': label }, onClick, icon(name));
}

/** Enter submits, but not with Shift, nor while an input method composes. */
export function submits(event: KeyboardEvent): boolean {
  return event.key === 'Enter' && !event.shiftKey && !event.isComposing;
}

export const announcer = h('div', { class: 'screen-reader-only', 'aria-live': 'polite' });

/** Tells a screen reader. The transcript itself is no live region, or each delta would be read out. */
export function announce(message: string): void {
  fill(announcer, h('p', {}, message));
}
