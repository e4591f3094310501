// The only place where a model's text becomes HTML. Raw HTML stays text, an image becomes a link, and a link
// goes to the web or to a path in the workspace, nowhere else.

import MarkdownIt from 'markdown-it';
import { splitLines } from '../src/text';
import { highlight, isLanguage } from './highlight';

// A reference's definition may come long after its use is on the screen, so both stay text.
export const markdown = new MarkdownIt({ html: false, linkify: true, breaks: true }).disable('reference');
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

const escape = (text: string) => markdown.utils.escapeHtml(text);
const isWeb = (url: string) => /^https?:\/\//i.test(url);
const isPath = (url: string) => /^(?![/\\]{2}|#)[^:]+$/.test(splitLines(url).path);
markdown.validateLink = (url) => isWeb(url) || isPath(url);

/** Tells `src/app.py` and `main.go:12` from `console.log`. */
function namesFile(code: string): boolean {
  const extension = /^[\p{L}\p{N}_./@-]*\.(\w{1,10})$/u.exec(splitLines(code).path)?.[1];
  return extension !== undefined && isPath(code) && (code.includes('/') || isLanguage(extension));
}

function anchor(url: string): string {
  // VS Code opens any href that is clicked, so a path has none.
  if (isWeb(url)) return `<a href="${escape(url)}" title="${escape(url)}">`;
  return `<a role="link" tabindex="0" data-path="${escape(url)}" title="Open ${escape(url)}">`;
}

const target = (url: unknown) => (isWeb(String(url)) ? String(url) : markdown.normalizeLinkText(String(url)));

const action = (name: string, icon: string, label: string) =>
  `<button class="icon-button" data-code="${name}" title="${label}" aria-label="${label}"><span class="codicon codicon-${icon}" aria-hidden="true"></span></button>`;

function codeBlock(code: string, info: string): string {
  const language = /[\w+#-]*/.exec(info.trim())?.[0] ?? '';
  const bar = `<div class="code-bar"><span>${escape(language)}</span>${action('copy', 'copy', 'Copy')}${action('insert', 'insert', 'Insert at the cursor')}</div>`;
  return `<div class="code">${bar}<pre tabindex="0"><code>${highlight(code, language) ?? escape(code)}</code></pre></div>`;
}

const { rules } = markdown.renderer;
rules.link_open = (tokens, i) => anchor(target(tokens[i]?.attrGet('href')));
rules.image = (tokens, i) => `${anchor(target(tokens[i]?.attrGet('src')))}${escape(tokens[i]?.content || 'image')}</a>`;
rules.fence = rules.code_block = (tokens, i) => codeBlock(tokens[i]?.content ?? '', tokens[i]?.info ?? '');
rules.code_inline = (tokens, i) => {
  const code = tokens[i]?.content ?? '';
  const html = `<code>${escape(code)}</code>`;
  return namesFile(code) && tokens[i - 1]?.type !== 'link_open' ? `${anchor(code)}${html}</a>` : html;
};
// The policy forbids style attributes, which is how a column's alignment is written.
rules.th_open = rules.td_open = (tokens, i) => {
  const align = /right|center/.exec(String(tokens[i]?.attrGet('style')))?.[0];
  return `<${tokens[i]?.tag}${align ? ` class="${align}"` : ''}>`;
};
