import hljs from 'highlight.js/lib/common';
import dockerfile from 'highlight.js/lib/languages/dockerfile';
import powershell from 'highlight.js/lib/languages/powershell';

hljs.registerLanguage('dockerfile', dockerfile);
hljs.registerLanguage('powershell', powershell);

/** Longer code is shown plain, as some grammars are slow on it. */
const maxHighlightedChars = 20_000;

export const isLanguage = (name: string) => hljs.getLanguage(name) !== undefined;

/** Returns escaped HTML, or undefined for code that stays plain. */
export function highlight(code: string, language: string): string | undefined {
  if (!isLanguage(language) || code.length > maxHighlightedChars) return undefined;
  return hljs.highlight(code, { language, ignoreIllegals: true }).value;
}
