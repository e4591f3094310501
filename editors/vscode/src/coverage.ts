// VS Code cannot say whether any extension checks a file, so this reads it from their manifests.

import { posix } from 'node:path';
import * as vscode from 'vscode';
import { isTypeScript } from './typescript';

interface Manifest {
  publisher?: string;
  activationEvents?: string[];
  contributes?: { languages?: { id: string; extensions?: string[]; filenames?: string[] }[] };
}

/** Built-in languages with a checker. Many extensions wake for prose and check nothing. */
const builtIn = ['json', 'jsonc', 'css', 'scss', 'less'];
const prose = ['plaintext', 'markdown'];

const manifests = () => vscode.extensions.all.map((extension) => extension.packageJSON as Manifest);

/** The language of a file that is not open. */
export function languageOf(uri: vscode.Uri): string {
  const name = posix.basename(uri.path);
  const languages = manifests().flatMap((manifest) => manifest.contributes?.languages ?? []);
  return (
    languages.find(
      ({ extensions, filenames }) => filenames?.includes(name) || extensions?.some((ending) => name.endsWith(ending)),
    )?.id ?? 'plaintext'
  );
}

export function hasChecker(languageId: string): boolean {
  if (isTypeScript(languageId) || builtIn.includes(languageId)) return true;
  return (
    !prose.includes(languageId) &&
    manifests().some(
      ({ publisher, activationEvents }) =>
        publisher !== 'vscode' && activationEvents?.includes(`onLanguage:${languageId}`),
    )
  );
}
