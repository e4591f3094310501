import type { StartEvent } from '../src/protocol';
import { button, fill, h, icon, iconButton, submits } from './dom';
import { act } from './host';

/** Edits under way, by turn. They outlast a redrawing of the transcript, as after a restart of the server. */
const edits = new Map<string, string>();

export function drawSteering(message = '', attachments: string[] = []): HTMLElement {
  return h('div', 'user', message && h('div', 'bubble', message), drawAttachments(attachments));
}

/** The user's message, which can be edited in place and sent again. */
export function drawMessage({ turnId, message = '', attachments = [] }: StartEvent): HTMLElement {
  const element = h('div', { class: 'user', role: 'group', 'aria-label': 'You' });
  const show = () => {
    const pencil = iconButton('edit', 'Edit and send again', () => {
      const input = edit(message);
      input.focus();
      input.setSelectionRange(message.length, message.length);
    });
    const back = iconButton('discard', 'Go back to before this message, with the files', () => act('rewind', turnId));
    fill(element, h('div', 'user-row', back, pencil, h('div', 'bubble', message)), drawAttachments(attachments));
    return pencil;
  };
  const edit = (text: string) => {
    const input = h('textarea', { 'aria-label': 'Edit the message' });
    input.value = text;
    input.addEventListener('input', () => edits.set(turnId, input.value));
    const close = () => {
      edits.delete(turnId);
      show().focus();
    };
    const send = () => {
      if (!input.value.trim()) return;
      act('resend', turnId, input.value);
      close();
    };
    input.addEventListener('keydown', (event) => {
      if (event.key === 'Escape' && !event.isComposing) close();
      if (!submits(event)) return;
      event.preventDefault();
      send();
    });
    const hint = h('span', 'hint', 'Replaces what follows. Files stay as they are.');
    fill(
      element,
      h(
        'div',
        'editing',
        h('div', 'input-box', drawAttachments(attachments), input),
        h('div', 'buttons', button('primary', send, 'Send'), button('secondary', close, 'Cancel'), hint),
      ),
    );
    return input;
  };
  const unsent = edits.get(turnId);
  if (unsent === undefined) show();
  else edit(unsent);
  return element;
}

function drawAttachments(labels: string[]): HTMLElement {
  return h('div', 'chips', ...labels.map(drawAttachment));
}

function drawAttachment(label: string): HTMLElement {
  if (label === 'image') return h('span', 'chip', icon('file-media'), 'Image');
  const name = label.replace(/^.*\/(?=.)/, '');
  return button({ class: 'chip', title: label }, () => act('openPath', label), icon('file'), h('span', 'label', name));
}
