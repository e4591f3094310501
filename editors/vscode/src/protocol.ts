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
  'end' | 'length' | 'refusal' | 'denied' | 'stepLimit' | 'costLimit' | 'loop' | 'cancelled' | 'error';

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
export type ContextItem = { uri: string; range?: Range } | Image;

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
  kept?: boolean;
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
  hunks?: Hunk[];
}

export interface ToolResult {
  ok: boolean;
  content: string;
  message: string;
  /** One line for the user, where `message` is for the model. */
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
  message: string;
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

export type AgentEvent =
  | StartEvent
  | ToolCallEvent
  | { type: 'text' | 'reasoning'; text?: string }
  | { type: 'toolOutput'; callId: string; text?: string }
  | { type: 'toolResult'; callId: string; result: ToolResult }
  | { type: 'reset' }
  | { type: 'steered'; message: string }
  | { type: 'mode'; mode: Mode }
  | { type: 'usage'; usage: Usage }
  | { type: 'notice'; level: string; message: string }
  | { type: 'done'; stopReason: StopReason; message?: string };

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
}

export interface Answer {
  decision: Decision;
  feedback?: string;
}

export interface Conversation {
  conversationId: string;
  title: string;
  updatedAt: string;
}

export interface ChatParams {
  message: string;
  conversationId?: string;
  context?: ContextItem[];
  mode?: Mode;
  model?: string;
  /** The user typed the message, so its commands may loosen the mode or change the model. */
  typed?: boolean;
  editRange?: Location;
  replaceTurnId?: string;
  streamToken?: string;
  workDoneToken?: string;
}

/** Selects a turn, the latest by default, or some of its files or hunks. */
export interface Selection {
  turnId?: string;
  uris?: string[];
  hunkIds?: string[];
  force?: boolean;
}

export interface UndoResult {
  turnId?: string;
  restored: string[];
  conflicts: { uri: string; reason: string; hunkIds?: string[]; canForce?: boolean }[];
  message?: string;
  notes?: string[];
}

export interface ModelListing {
  models: { id: string; default: boolean }[];
  problems: string[];
  problemsByProvider?: Record<string, string>;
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
  'agent/chat': [ChatParams, { conversationId: string; stopReason: StopReason; changes: Change[] }];
  'agent/steer': [OfConversation & { message: string; typed?: boolean }, { accepted: boolean }];
  'agent/setMode': [OfConversation & { mode: Mode }, { accepted: boolean }];
  'agent/status': [None, { version: string; model: string; mode?: Mode }];
  'agent/listModels': [None, ModelListing];
  'agent/completePath': [{ query: string }, { paths: string[] }];
  'agent/listConversations': [None, { conversations: Conversation[] }];
  'agent/getConversation': [OfConversation, { events: AgentEvent[] }];
  'agent/deleteConversation': [OfConversation, null];
  'agent/compact': [OfConversation, null];
  'agent/changes': [Selection, { changes: Change[] }];
  'agent/keep': [Selection, null];
  'agent/undo': [Selection, UndoResult];
  'agent/redo': [Selection, UndoResult];
  'agent/listShellJobs': [None, { jobs: ShellJob[] }];
  'agent/stopShellJob': [{ id: string }, null];
  'agent/openShellJob': [{ id: string; port?: number }, { url: string }];
  'agent/listApprovals': [None, { approvals: { id: string; detail: string }[] }];
  'agent/revokeApproval': [{ id: string }, null];
}
