import type { ShownQuestion } from '../src/messages';
import type { Decision } from '../src/protocol';
import { diffStat, visible } from '../src/text';
import { drawDiff, drawStat } from './diff';
import { announce, button, h, icon, submits } from './dom';
import { act } from './host';

const maxUnfoldedChars = 300;

const titles: Record<Decision, string> = {
  allow: 'Allow',
  deny: 'Deny',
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
    placeholder: 'Or say what to do instead',
    'aria-label': 'Feedback to send with a denial',
  });
  const answer = (decision: Decision) =>
    act('answer', id, { decision, feedback: decision === 'deny' ? feedback.value.trim() : undefined });
  // The second half of a double click could land on the next question.
  const offer = (decision: Decision, style: string) =>
    decisions.includes(decision) &&
    button(style, ({ detail: clicks }) => clicks < 2 && answer(decision), titles[decision]);
  feedback.addEventListener('keydown', (event) => {
    if (submits(event) && feedback.value.trim()) answer('deny');
  });
  // Of another server's tool, only the arguments say what it will do.
  const text = command ?? (question.tool.startsWith('mcp_') ? JSON.stringify(question.arguments, null, 2) : undefined);
  const lasting = [offer('allowConversation', 'link'), offer('allowAlways', 'link')];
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
    command !== undefined && summary !== `Run '${command}'` && drawDetail(summary),
    text && h('pre', { class: 'command', tabindex: '0' }, visible(text)),
    ...changes.map((change, index) => drawProposed(change, () => act('showProposed', id, index))),
    ...(detail?.split('\n').map(drawDetail) ?? []),
    h('div', 'buttons', offer('allow', 'primary'), offer('deny', 'secondary'), feedback),
    lasting.some(Boolean) && h('div', 'buttons lasting', ...lasting),
  );
}

function drawProposed(
  { name, kind, diff, comparable }: ShownQuestion['changes'][number],
  open: () => void,
): HTMLElement {
  const heading = h(
    'div',
    'proposed-name',
    h('span', { class: 'label', title: name }, visible(name)),
    kind !== 'edit' && h('span', 'note', kind),
    drawStat(diffStat(diff)),
    comparable && button('link', open, 'Open diff'),
  );
  return h('div', 'proposed', heading, drawDiff(diff, name));
}

/** A long warning folds to its first sentence, or it would push the command itself out of sight. */
function drawDetail(line: string): HTMLElement {
  const end = line.indexOf('. ') + 1;
  if (line.length <= maxUnfoldedChars || end === 0) return h('p', 'detail', visible(line));
  return h('details', 'detail', h('summary', {}, visible(line.slice(0, end))), visible(line.slice(end + 1)));
}
