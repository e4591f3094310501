// What the extension and its webview say to each other. No key is ever among it.

import type {
  AgentEvent,
  Answer,
  CallLocation,
  Change,
  ContextItem,
  Conversation,
  Image,
  Mode,
  Question,
  Range,
  Selection,
} from './protocol';

/** The file in the editor, which goes with the next message. */
export interface ActiveFile {
  uri: string;
  name: string;
  selection?: Range;
}

export interface ChangedFile {
  /** How many files a folder's one row stands for. */
  files?: number;
  observed?: boolean;
  uri: string;
  name: string;
  kind: Change['kind'];
  added: number;
  removed: number;
}

/** What is left of a turn's changes. With no files, all of it is undone. */
export interface TurnReview {
  turnId: string;
  files: ChangedFile[];
  /** How many changed files the server left out of the list. */
  more?: number;
  reviewed: boolean;
}

export interface ShownQuestion extends Omit<Question, 'changes'> {
  id: number;
  changes: { name: string; kind: Change['kind']; diff: string; comparable: boolean }[];
}

export interface Failure {
  message: string;
  fix?: 'setUp' | 'restart';
}

/** Everything that the view shows but the transcript and the draft. */
export interface ViewState {
  /** Undefined until the server has said; empty where none is set up. */
  model?: string;
  /** The user's choice. Without one, `defaultMode` from the settings holds. */
  mode?: Mode;
  defaultMode: Mode;
  running: boolean;
  /** Messages for the running turn that the model does not have yet. */
  queued: string[];
  questions: ShownQuestion[];
  reviews: TurnReview[];
  recent: Conversation[];
  providers: string[];
  activeFile?: ActiveFile;
  failure?: Failure;
}

export type ToView =
  | { type: 'state'; state: Partial<ViewState> }
  | { type: 'transcript' | 'events'; events: AgentEvent[] }
  | { type: 'addToDraft'; text: string; images: Image[] }
  | { type: 'paths'; query: string; paths: string[] }
  | { type: 'focus' | 'keyRefused' };

/** The commands that a button in the view may run. */
export const viewCommands = ['setUp', 'pickModel', 'history', 'compact', 'restart', 'showLog', 'openSettings'] as const;

/** What the view may ask for, by name. */
export interface Actions {
  ready: () => unknown;
  send: (message: string, context: ContextItem[]) => unknown;
  resend: (turnId: string, message: string) => unknown;
  stop: () => unknown;
  setMode: (mode: Mode) => unknown;
  goAhead: () => unknown;
  saveDraft: (text: string) => unknown;
  saveImages: (images: Image[]) => unknown;
  completePath: (query: string) => unknown;
  resume: (conversationId: string) => unknown;
  answer: (questionId: number, answer: Answer) => unknown;
  showProposed: (questionId: number, index: number) => unknown;
  showChange: (turnId: string, uri: string) => unknown;
  keep: (selection: Selection) => unknown;
  undo: (selection: Selection) => unknown;
  redo: (selection: Selection) => unknown;
  openPath: (path: string) => unknown;
  openLocation: (location: CallLocation) => unknown;
  copy: (text: string) => unknown;
  insert: (text: string) => unknown;
  run: (command: (typeof viewCommands)[number], argument?: string) => unknown;
}

export interface FromView {
  action: keyof Actions;
  args: unknown[];
}
