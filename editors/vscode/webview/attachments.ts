import type { ActiveFile } from '../src/messages';
import type { CallLocation, ContextItem, Image } from '../src/protocol';
import { lineSpan } from '../src/text';
import { fill, h, icon, iconButton } from './dom';
import { act } from './host';

/** The server's limits: 10 MiB in base64, and 20 to a message. */
const maxImageBytes = 7.5 * 2 ** 20;
const maxImages = 20;
const imageTypes = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];

interface Chip {
  item: ContextItem;
  picture: HTMLElement;
  label: string;
}

/** What goes with the next message: the active file, its selection and pasted images. */
export class Attachments {
  readonly element = h('div', 'chips');
  private file?: ActiveFile;
  private images: Image[] = [];
  /** The editor's items that the user took off. They come back with another file. */
  removed: CallLocation[] = [];
  /** The attachments of the message that the user went back to. */
  private reused: string[] = [];
  private problem = '';

  constructor(private readonly onRemoved: () => void) {}

  setFile(file: ActiveFile | undefined): void {
    if (file && this.removed.some(({ uri }) => uri !== file.uri)) this.setRemoved([]);
    this.file = file;
    this.draw();
  }

  setReused(labels: string[]): void {
    this.reused = labels;
    this.draw();
  }

  addImages(images: Image[]): void {
    if (images.length > 0) this.setImages([...this.images, ...images]);
  }

  async paste(files: File[]): Promise<void> {
    this.problem = '';
    for (const file of files) {
      if (!imageTypes.includes(file.type))
        this.problem = 'Only PNG, JPEG, GIF and WebP images can be pasted. Use @ for other files.';
      else if (file.size > maxImageBytes) this.problem = 'That image is over 7.5 MB. Scale it down.';
      else if (this.images.length >= maxImages) this.problem = `A message takes at most ${maxImages} images.`;
      else this.addImages([{ image: await base64Of(file), mediaType: file.type }]);
    }
    this.draw();
  }

  /** The images go with it; the editor's items stay for the next message. */
  take(): ContextItem[] {
    const items = this.chips().map(({ item }) => ('image' in item ? item : { ...item, implicit: true }));
    this.problem = '';
    this.setImages([]);
    return items;
  }

  private setImages(images: Image[]): void {
    this.images = images;
    act('saveImages', images);
    this.draw();
  }

  private setRemoved(items: CallLocation[]): void {
    this.removed = items;
    act('saveRemovedChips', items);
  }

  private chips(): Chip[] {
    const chips: Chip[] = [];
    if (this.file) {
      const { uri, name, selection } = this.file;
      chips.push({ item: { uri }, picture: icon('file'), label: name });
      if (selection) {
        const { first, last } = lineSpan(selection);
        chips.push({
          item: { uri, range: selection },
          picture: icon('selection'),
          label: last > first ? `Lines ${first}–${last}` : `Line ${first}`,
        });
      }
    }
    return [
      ...chips.filter(({ item }) => !this.removed.some((removed) => JSON.stringify(removed) === JSON.stringify(item))),
      ...this.images.map((item) => ({
        item,
        picture: h('img', { src: `data:${item.mediaType};base64,${item.image}`, 'aria-hidden': 'true' }),
        label: 'Image',
      })),
    ];
  }

  private draw(): void {
    const reused = `${this.reused.join(', ')} (as before)`;
    fill(
      this.element,
      this.reused.length > 0 && drawChip(icon('history'), reused, () => act('dropReused')),
      ...this.chips().map(({ item, picture, label }) => drawChip(picture, label, () => this.remove(item))),
      this.problem && h('span', { class: 'problem', role: 'alert' }, this.problem),
    );
  }

  private remove(item: ContextItem): void {
    if ('image' in item) this.setImages(this.images.filter((image) => image !== item));
    else this.setRemoved([...this.removed, item]);
    this.draw();
    this.onRemoved();
  }
}

function drawChip(picture: HTMLElement, label: string, remove: () => void): HTMLElement {
  return h('span', 'chip', picture, h('span', 'label', label), iconButton('close', `Remove ${label}`, remove));
}

function base64Of(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).replace(/^[^,]*,/, ''));
    reader.onerror = () => reject(new Error('The image could not be read.'));
    reader.readAsDataURL(file);
  });
}
