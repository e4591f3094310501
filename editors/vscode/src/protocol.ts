// The agent/* messages that this client uses. The server's side is internal/agentproto.

export interface Position {
  line: number;
  character: number;
}
export interface Range {
  start: Position;
  end: Position;
}
export interface Location {
  uri: string;
  range: Range;
}

export type Mode = 'agent' | 'autoEdit' | 'auto' | 'plan';
export type Risk = 'safe' | 'low' | 'medium' | 'high' | 'critical';
export type Decision = 'deny' | 'allow' | 'allowConversation' | 'allowAlways';
export type StopReason =
  'end' | 'length' | 'refusal' | 'denied' | 'stepLimit' | 'costLimit' | 'hook' | 'loop' | 'cancelled' | 'error';

export type CallKind = 'read' | 'search' | 'edit' | 'move' | 'delete' | 'execute' | 'other';

/** A file or folder that a call is about. */
export interface CallLocation {
  uri: string;
  range?: Range;
}

/** The data of the error with which a turn fails. */
export interface FailureData {
  reason?: string;
  needsSetup?: boolean;
}

export interface Image {
  image: string;
  mediaType: string;
}
export type ContextItem = { uri: string; range?: Range; implicit?: boolean } | Image;

export interface Usage {
  inputTokens: number;
  cachedTokens: number;
  outputTokens: number;
  contextTokens: number;
  contextWindow: number;
  /** In US dollars, and absent where unknown. */
  cost?: number;
  conversationCost?: number;
}

export interface Hunk {
  id: string;
  range: Range;
  oldText: string;
  newText: string;
  conflict?: boolean;
}

export interface Change {
  uri: string;
  kind: 'create' | 'edit' | 'move' | 'delete';
  oldUri?: string;
  diff: string;
  directory?: boolean;
  /** How many files a folder's one row stands for. */
  files?: number;
  /** How many files are left out after this row. */
  more?: number;
  observed?: boolean;
  before?: string;
  after?: string;
}

/** What is neither kept nor reverted in one file or folder. */
export interface ReviewFile extends Pick<Change, 'uri' | 'kind' | 'directory' | 'files' | 'observed'> {
  name: string;
  added: number;
  removed: number;
  hunks?: Hunk[];
}

export interface Review {
  revision: number;
  files: ReviewFile[];
  /** How many files a long list leaves out. */
  more?: number;
}

export interface ToolResult {
  ok: boolean;
  content: string;
  /** One line for the user. */
  summary?: string;
  code?: string;
  data?: { exitCode?: number };
  changes?: Change[];
}

export interface StartEvent {
  type: 'start';
  conversationId: string;
  turnId: string;
  model: string;
  mode?: Mode;
  /** A turn that goes on with the one before it has no message. */
  resumed?: boolean;
  message?: string;
  effort?: string;
  attachments?: string[];
  /** The server answers this turn itself. */
  local?: boolean;
}
export interface ToolCallEvent {
  type: 'toolCall';
  callId: string;
  tool: string;
  arguments?: unknown;
  summary?: string;
  // Conversations from version 0.1 have neither of these.
  kind?: CallKind;
  locations?: CallLocation[];
}

export interface DoneEvent {
  type: 'done';
  stopReason: StopReason;
  message?: string;
  canResume?: boolean;
  /** The server ended during the turn. */
  interrupted?: boolean;
  reason?: string;
  provider?: string;
}

export type AgentEvent =
  | DoneEvent
  | StartEvent
  | ToolCallEvent
  | { type: 'text' | 'reasoning'; text?: string }
  | { type: 'toolOutput'; callId: string; text?: string }
  | { type: 'toolResult'; callId: string; result: ToolResult }
  | { type: 'reset' }
  | { type: 'steered'; message?: string; attachments?: string[] }
  | { type: 'mode'; mode: Mode }
  | { type: 'usage'; usage: Usage }
  | { type: 'notice'; level: string; message: string };

export interface Question {
  conversationId?: string;
  callId: string;
  tool: string;
  arguments?: unknown;
  summary: string;
  kind: CallKind;
  locations?: CallLocation[];
  risk: Risk;
  detail?: string;
  command?: string;
  changes?: Change[];
  decisions: Decision[];
  /** The mode auto would have run this call unasked. */
  offersAuto?: boolean;
  /** It is about a repository's hook or formatter, and has no call of its own. */
  needsPerson?: boolean;
}

export interface Answer {
  decision: Decision;
  feedback?: string;
}

export interface ListedConversation {
  conversationId: string;
  title: string;
  updatedAt: string;
  running?: boolean;
}

export interface ChatParams {
  message?: string;
  conversationId?: string;
  context?: ContextItem[];
  mode?: Mode;
  model?: string;
  /** The user typed the message, so its commands may loosen the mode or change the model. */
  typed?: boolean;
  editRange?: Location;
  replaceTurnId?: string;
  reuseContext?: boolean;
  resume?: boolean;
  effort?: string;
  streamToken?: string;
  workDoneToken?: string;
}

/** Selects changes to keep or take back. Each field narrows it. */
export interface Selection {
  turnId?: string;
  uri?: string;
  range?: Range;
  hunkIds?: string[];
  force?: boolean;
  dryRun?: boolean;
}

export interface UndoResult {
  turnId?: string;
  restored: string[];
  files?: { name: string; action: Change['kind']; observed?: boolean }[];
  conflicts: { uri: string; reason: string; hunkIds?: string[]; canForce?: boolean }[];
  message?: string;
  notes?: string[];
}

export interface Status {
  model: string;
  efforts?: string[];
  mode?: Mode;
  rememberedMode?: Mode;
}

type Need = 'required' | 'optional' | 'none';

export interface Provider {
  name: string;
  label: string;
  description?: string;
  featured?: boolean;
  url: Need;
  defaultUrl?: string;
  key: Need;
}

export interface Command {
  name: string;
  description: string;
  argumentHint?: string;
  source?: string;
}

export interface ShellJob {
  id: string;
  command: string;
  running: boolean;
  ports: number[];
  outputUri?: string;
}

type None = Record<string, never>;
type OfConversation = { conversationId: string };

/** Each request to the server, as its params and its result. */
export interface Requests {
  'agent/chat': [ChatParams, OfConversation & { stopReason: StopReason; changes: Change[]; remark?: string }];
  'agent/steer': [OfConversation & Pick<ChatParams, 'message' | 'context' | 'typed'>, { accepted: boolean }];
  'agent/setMode': [{ conversationId?: string; mode: Mode; remember?: boolean }, { accepted: boolean }];
  'agent/status': [None, Status];
  'agent/listModels': [None, { models: { id: string; default: boolean }[]; problems: string[] }];
  'agent/listProviders': [None, { providers: Provider[] }];
  'agent/checkProvider': [
    { name: string; baseUrl?: string; apiKey?: string },
    { ok: boolean; reason?: string; message?: string; models: string[]; defaultModel?: string },
  ];
  'agent/listCommands': [None, { commands: Command[] }];
  'agent/describeContext': [{ context: ContextItem[] }, { items: { mention?: string }[] }];
  'agent/resolvePath': [{ reference: string }, { uri?: string; range?: Range; directory?: boolean }];
  'agent/completePath': [{ query: string }, { paths: string[] }];
  'agent/listConversations': [None, { conversations: ListedConversation[] }];
  'agent/getConversation': [OfConversation, { events: AgentEvent[] }];
  'agent/deleteConversation': [OfConversation, null];
  'agent/compact': [OfConversation, null];
  'agent/rewind': [
    OfConversation & Selection & { keepFiles?: boolean },
    UndoResult & { turns: number; draft: string; attachments?: string[] },
  ];
  'agent/changes': [{ turnId: string; uris?: string[]; withAfter?: boolean }, { changes: Change[] }];
  'agent/review': [{ addTurnId?: string }, Review];
  'agent/reviewBase': [{ uri: string }, { text: string }];
  'agent/keepChanges': [Selection, { found: boolean }];
  'agent/revertChanges': [Selection, UndoResult];
  'agent/undo': [Selection, UndoResult];
  'agent/redo': [Selection, UndoResult];
  'agent/listShellJobs': [None, { jobs: ShellJob[] }];
  'agent/stopShellJob': [{ id: string }, null];
  'agent/openShellJob': [{ id: string; port?: number }, { url: string }];
  'agent/listApprovals': [None, { approvals: { id: string; detail: string }[] }];
  'agent/revokeApproval': [{ id: string }, null];
}
