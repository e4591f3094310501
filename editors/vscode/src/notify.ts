import * as vscode from 'vscode';
import { messageOf, plain } from './text';

/** Runs what the user asked for, and tells them if it fails. */
export async function attempt(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    void vscode.window.showErrorMessage(plain(messageOf(error)));
  }
}

export function inform(message: string): void {
  void vscode.window.showInformationMessage(plain(message));
}

export function whileWaiting<T>(title: string, work: () => Promise<T>): Thenable<T> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Notification, title: plain(title) }, work);
}
