// The language client is nine tenths of the code, so it is a bundle of its own that loads as the server starts.
// It gets its own copy of each module that it imports, so whatever holds state must be passed in.

import { homedir } from 'node:os';
import * as vscode from 'vscode';
import {
  CloseAction,
  ErrorAction,
  LanguageClient,
  ProgressType,
  RevealOutputChannelOn,
  type InitializeParams,
} from 'vscode-languageclient/node';
import { isChatFile } from './editor';
import type { AgentEvent } from './protocol';
import type { applyInGroup, GroupedEdit } from './undoGroups';

/** For the server the chat is a file. Here it is the view, except to someone who is writing in such a file. */
const inView: Record<string, string | undefined> = {
  'agent-ls.addToChat': 'agentLs.addToChat',
  'agent-ls.newChat': 'agentLs.newConversation',
  'agent-ls.openChat': 'agentLs.openChat',
};

export class Client extends LanguageClient {
  /** `onCrash` is called when a server that had started ends by itself. */
  constructor(command: string, log: vscode.LogOutputChannel, onCrash: () => void, apply: typeof applyInGroup) {
    super(
      'agent-ls',
      'agent-ls',
      { command, args: ['serve'], options: { cwd: homedir() } },
      {
        documentSelector: [{ scheme: 'file' }, { scheme: 'untitled' }],
        middleware: {
          executeCommand: (name, args: unknown[], next): unknown => {
            const active = vscode.window.activeTextEditor?.document.uri;
            const own = active && isChatFile(active) ? undefined : inView[name];
            return own ? vscode.commands.executeCommand(own, ...args) : next(name, args);
          },
          workspace: {
            handleApplyEdit: async (params, next) =>
              (await apply(params as GroupedEdit)) ?? next(params, new vscode.CancellationTokenSource().token),
          },
        },
        outputChannel: log,
        traceOutputChannel: neverTracing(log),
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        initializationFailedHandler: () => false,
        errorHandler: {
          error: () => ({ action: ErrorAction.Continue, handled: true }),
          closed: () => {
            if (this.initializeResult) setImmediate(onCrash);
            return { action: CloseAction.DoNotRestart, handled: true, message: 'The server ended unexpectedly.' };
          },
        },
      },
    );
  }

  onStream(token: string, onEvent: (event: AgentEvent) => void): vscode.Disposable {
    return this.onProgress(new ProgressType<AgentEvent>(), token, onEvent);
  }

  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = {
      agent: { approve: true, save: true, diagnostics: true, lookup: true, review: true },
    };
  }

  // The library's own notifications name no fix.
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

/** The library traces whole messages, keys included, once its channel's level is Trace. This one's never is. */
function neverTracing(log: vscode.LogOutputChannel): vscode.LogOutputChannel {
  return {
    ...log,
    logLevel: vscode.LogLevel.Off,
    onDidChangeLogLevel: new vscode.EventEmitter<vscode.LogLevel>().event,
  };
}
