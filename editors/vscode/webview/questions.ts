import type { ShownQuestion } from '../src/messages';
import type { Decision } from '../src/protocol';
import { diffStat, visible } from '../src/text';
import { drawDiff, drawStat } from './diff';
import { announce, button, h, icon, iconButton, submits } from './dom';
import { act } from './host';

const lasting: Partial<Record<Decision, string>> = {
  allowConversation: 'Allow in this conversation',
  allowAlways: 'Always allow',
};

/** The pending approvals. A card stays as it is while others come and go, with whatever is typed into it. */
export class Questions {
  readonly element = h('div');
  private readonly cards = new Map<number, HTMLElement>();

  /** `onAnswered` is called where the keyboard was in a card that went. */
  constructor(private readonly onAnswered: () => void) {}

  show(questions: ShownQuestion[]): void {
    for (const [id, card] of this.cards) {
      if (questions.some((question) => question.id === id)) continue;
      if (document.hasFocus() && card.contains(document.activeElement)) this.onAnswered();
      card.remove();
      this.cards.delete(id);
    }
    for (const question of questions.filter(({ id }) => !this.cards.has(id))) {
      this.cards.set(question.id, this.element.appendChild(drawQuestion(question)));
      announce(`Approval needed, ${question.risk} risk: ${question.summary}`);
    }
  }
}

function drawQuestion(question: ShownQuestion): HTMLElement {
  const { id, summary, risk, command, changes, detail, decisions } = question;
  const feedback = h('input', {
    type: 'text',
    placeholder: 'Or deny, and say what to do instead',
    'aria-label': 'Feedback to send with a denial',
  });
  const answer = (decision: Decision) => () =>
    act('answer', id, { decision, feedback: decision === 'deny' ? feedback.value.trim() : undefined });
  feedback.addEventListener('keydown', (event) => {
    if (submits(event) && feedback.value.trim()) answer('deny')();
  });
  // Of another server's tool, only the arguments say what it will do.
  const text = command ?? (question.tool.startsWith('mcp_') ? JSON.stringify(question.arguments, null, 2) : undefined);
  return h(
    'section',
    { class: `card question risk-${risk}`, 'aria-label': `Approval: ${summary}` },
    h(
      'header',
      {},
      icon('shield'),
      h('strong', {}, command ? 'Run this command?' : visible(summary)),
      h('span', 'risk', `${risk} risk`),
    ),
    command !== undefined && !summary.endsWith(command) && h('p', 'detail', visible(summary)),
    text && h('pre', { class: 'command', tabindex: '0' }, visible(text)),
    ...changes.map((change, index) =>
      h(
        'div',
        'proposed',
        h(
          'div',
          'proposed-name',
          h('span', { class: 'label', title: change.name }, visible(change.name)),
          change.kind !== 'edit' && h('span', 'note', change.kind),
          drawStat(diffStat(change.diff)),
          change.comparable && iconButton('diff', 'Open in the diff editor', () => act('showProposed', id, index)),
        ),
        drawDiff(change.diff),
      ),
    ),
    detail && h('p', 'detail', visible(detail)),
    h(
      'div',
      'buttons',
      decisions.includes('allow') && button('primary', answer('allow'), 'Allow'),
      button('secondary', answer('deny'), 'Deny'),
      ...decisions.map((decision) => lasting[decision] && button('secondary', answer(decision), lasting[decision])),
    ),
    feedback,
  );
}
