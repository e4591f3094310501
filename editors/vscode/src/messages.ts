// What the extension and its webview say to each other. No key is ever among it.

import type {
  AgentEvent,
  Answer,
  CallLocation,
  Change,
  Command,
  ContextItem,
  Image,
  ListedConversation,
  Mode,
  Provider,
  Question,
  Range,
  ReviewFile,
  ShellJob,
} from './protocol';

/** The file in the editor, which goes with the next message. */
export interface ActiveFile {
  uri: string;
  name: string;
  selection?: Range;
}

export interface ChangedFiles {
  files: ReviewFile[];
  /** How many files the server left out of the list. */
  more?: number;
}

/** A conversation that runs, or whose end the user has not seen yet. */
export interface ActiveConversation {
  conversationId?: string;
  title: string;
  running: boolean;
  failed: boolean;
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
  /** The reasoning efforts that the model takes, and the user's choice. */
  efforts: string[];
  effort?: string;
  mode: Mode;
  conversationId?: string;
  running: boolean;
  /** Messages for the running turn that the model does not have yet. */
  queued: string[];
  /** The attachments of the message that the user went back to, which go along again. */
  reused: string[];
  active: ActiveConversation[];
  questions: ShownQuestion[];
  review: ChangedFiles;
  jobs: ShellJob[];
  recent: ListedConversation[];
  providers: Provider[];
  activeFile?: ActiveFile;
  failure?: Failure;
}

export const initialState: ViewState = {
  efforts: [],
  mode: 'agent',
  running: false,
  queued: [],
  reused: [],
  active: [],
  questions: [],
  review: { files: [] },
  jobs: [],
  recent: [],
  providers: [],
};

export type ToView =
  | { type: 'state'; state: Partial<ViewState> }
  | { type: 'transcript' | 'events'; events: AgentEvent[] }
  | { type: 'addToDraft'; text: string; images: Image[] }
  | { type: 'removedChips'; items: CallLocation[] }
  | { type: 'reply'; id: number; result: unknown }
  | { type: 'focus' | 'filesChanged' };

/** The commands that a button in the view may run. */
export const viewCommands = ['setUp', 'pickModel', 'history', 'compact', 'restart', 'showLog', 'openSettings'] as const;

/** What the view may ask for, by name. */
export interface Actions {
  ready: () => unknown;
  send: (message: string, context: ContextItem[]) => unknown;
  resend: (turnId: string, message: string) => unknown;
  resume: () => unknown;
  replaceKey: (provider: string) => unknown;
  rewind: (turnId: string) => unknown;
  dropReused: () => unknown;
  stop: () => unknown;
  setMode: (mode: Mode) => unknown;
  switchToAuto: (conversationId?: string) => unknown;
  setEffort: (effort: string) => unknown;
  goAhead: () => unknown;
  saveDraft: (text: string) => unknown;
  saveImages: (images: Image[]) => unknown;
  saveRemovedChips: (items: CallLocation[]) => unknown;
  completePath: (query: string) => Promise<string[]>;
  listCommands: () => Promise<Command[]>;
  open: (conversationId: string) => unknown;
  answer: (questionId: number, answer: Answer) => unknown;
  showProposed: (questionId: number, index: number) => unknown;
  listChanges: (turnId: string) => Promise<ChangedFiles>;
  showChange: (turnId: string, uri: string) => unknown;
  undoTurn: (turnId: string) => unknown;
  redoTurn: (turnId: string) => unknown;
  showUnreviewed: (uri: string) => unknown;
  /** With no file, these mean every file. */
  keep: (uri?: string) => unknown;
  revert: (uri?: string) => unknown;
  showJobOutput: (id: string) => unknown;
  openJobPort: (id: string, port: number) => unknown;
  stopJob: (id: string) => unknown;
  openPath: (path: string) => unknown;
  openLocation: (location: CallLocation) => unknown;
  copy: (text: string) => unknown;
  insert: (text: string) => unknown;
  run: (command: (typeof viewCommands)[number], argument?: string) => unknown;
}

export interface FromView {
  action: keyof Actions;
  args: unknown[];
  /** Set where the view waits for the action's result. */
  id?: number;
}
