// A streamed answer is drawn as finished pieces, which are never touched again, and a short unfinished tail.
// That keeps the cost of a delta the same however long the answer is. A piece ends where a top-level block does;
// a very long code block, list, table or paragraph is cut too, and the next piece continues it.

import { markdown } from './markdown';

const maxTailLines = 48;
/** A line with no end in sight is cut at this length. */
const maxLineChars = 16_000;
const sliceChars = 2000;

export interface Piece {
  source: string;
  /** It opens with a repeat of the fence or the table header of the piece before it. */
  continues?: 'code' | 'table';
  /** Where the list that it continues has got to. Models also number every item 1. */
  firstNumber?: number;
}

export class Splitter {
  tail: Piece = { source: '' };

  /** Returns the pieces that this text finishes. */
  push(text: string): Piece[] {
    const finished: Piece[] = [];
    for (let at = 0; at < text.length; at += sliceChars) {
      const slice = text.slice(at, at + sliceChars);
      this.tail.source += slice;
      if (slice.includes('\n')) this.cutAtLine(finished);
      this.cutLongLine(finished);
    }
    return finished;
  }

  private cutAtLine(finished: Piece[]): void {
    // The parser also ends a line at a lone CR, and its line numbers must be ours.
    const lines = this.tail.source.split(/\r\n|\r(?!$)|\n/);
    // An unfinished line could still turn into part of the block before it.
    const complete = lines.length - 1;
    const tokens = markdown.parse(`${lines.slice(0, complete).join('\n')}\n`, {});
    const last = tokens.findLast((token) => token.level === 0 && token.map);
    const cut = (line: number, repeat: string[] = [], continues?: Piece['continues']) => {
      finished.push({ ...this.tail, source: `${lines.slice(0, line).join('\n')}\n` });
      this.tail = { source: [...repeat, ...lines.slice(line)].join('\n'), continues };
    };
    if (!last?.map) return;
    const [start, end] = last.map;
    if (start > 0) return cut(start);
    if (complete < maxTailLines || end < complete) return;
    if (last.type === 'fence') {
      // Highlighting starts afresh in each piece, which a blank line mostly hides.
      const blank = lines.lastIndexOf('', complete - 2);
      cut(blank > maxTailLines / 2 ? blank + 1 : complete - 1, lines.slice(0, 1), 'code');
    } else if (last.type === 'table_open') {
      cut(complete - 1, lines.slice(0, 2), 'table');
    } else if (last.type.endsWith('list_open')) {
      const items = tokens.filter((token) => token.type === 'list_item_open' && token.level === 1);
      const line = items.at(-1)?.map?.[0];
      if (!line) return;
      const firstNumber = (this.tail.firstNumber ?? Number(last.attrGet('start') ?? 1)) + items.length - 1;
      cut(line);
      this.tail.firstNumber = firstNumber;
    } else if (!tokens.some((token) => token.type === 'fence')) {
      cut(complete - 1);
    }
  }

  private cutLongLine(finished: Piece[]): void {
    const { source } = this.tail;
    if (source.length - source.lastIndexOf('\n') < maxLineChars) return;
    const at = source.lastIndexOf(' ') + 1;
    // Code keeps its lines whole, for copying.
    if (at < source.length - sliceChars || /```|~~~/.test(source)) return;
    finished.push({ ...this.tail, source: source.slice(0, at) });
    this.tail = { source: source.slice(at) };
  }
}
