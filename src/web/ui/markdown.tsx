// Markdown as elements. The parser's tokens become elements directly and no HTML is ever parsed, so there is nothing to sanitise:
// markup stays text, an image is a link to it, and only web and mail addresses are links.
import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import { type ComponentChildren, h } from 'preact';
import { useMemo } from 'preact/hooks';
import { lazy } from './lazy.js';
import { CopyButton } from './parts.js';

/** Beyond these, parsing can hold the page up for longer than it is worth. */
const LONGEST = { text: 200_000, code: 30_000 };
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", '#39': "'", nbsp: '\u00a0' };

const Highlighted = lazy(
  async () => (await import('./highlight.js')).Highlighted,
  ({ text }) => text,
);

const decoded = (text: string) => text.replace(/&(amp|lt|gt|quot|apos|#39|nbsp);/g, (whole, name) => ENTITIES[name] ?? whole);

const link = (href: string, label: ComponentChildren) =>
  /^(https?:\/\/|mailto:)/i.test(href) ? (
    <a href={decoded(href)} title={href} target="_blank" rel="noopener noreferrer">
      {label}
    </a>
  ) : (
    <span title={href}>{label}</span>
  );

function code({ text, lang = '' }: Tokens.Code) {
  const [language] = lang.split(/\s/);
  return (
    <div class="code">
      <pre tabIndex={0}>
        <code>{language && text.length < LONGEST.code ? <Highlighted language={language} text={text} /> : text}</code>
      </pre>
      <CopyButton text={text} />
    </div>
  );
}

function table({ header, rows }: Tokens.Table) {
  const line = (cells: Tokens.TableCell[]) =>
    h('tr', null, ...cells.map((cell) => h(cell.header ? 'th' : 'td', { class: cell.align }, all(cell.tokens))));
  return (
    <div class="table" tabIndex={0}>
      <table>
        <thead>{line(header)}</thead>
        <tbody>{rows.map(line)}</tbody>
      </table>
    </div>
  );
}

function one(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case 'space':
    case 'def':
      return null;
    case 'text':
      return token.tokens ? all(token.tokens) : decoded(token.text);
    case 'escape':
      return token.text;
    case 'paragraph':
      return <p>{all(token.tokens)}</p>;
    // The page's own headings come first.
    case 'heading':
      return h(`h${Math.min(token.depth + 1, 6)}`, null, all(token.tokens));
    case 'strong':
    case 'em':
    case 'del':
    case 'blockquote':
      return h(token.type, null, all(token.tokens));
    case 'br':
    case 'hr':
      return h(token.type, null);
    case 'codespan':
      return <code>{token.text}</code>;
    case 'code':
      return code(token);
    case 'link':
      return link(token.href, all(token.tokens));
    case 'image':
      return link(token.href, `[${token.text || token.href}]`);
    case 'list':
      return token.ordered ? <ol start={Number(token.start)}>{all(token.items)}</ol> : <ul>{all(token.items)}</ul>;
    case 'list_item':
      return <li>{all(token.tokens)}</li>;
    case 'checkbox':
      return token.checked ? '☑ ' : '☐ ';
    case 'table':
      return table(token);
    default:
      return token.block ? <p class="unparsed">{token.raw}</p> : token.raw;
  }
}

const all = (tokens: Token[]): ComponentChildren => tokens.map((token) => one(token as MarkedToken));

function parsed(text: string): ComponentChildren {
  try {
    if (text.length < LONGEST.text) return all(Lexer.lex(text, { gfm: true, breaks: true }));
  } catch {
    // Quotes or lists that are nested thousands deep overflow the stack.
  }
  return <p class="unparsed">{text}</p>;
}

export const Markdown = ({ text }: { text: string }) =>
  useMemo(
    () => (
      <div class="markdown" dir="auto">
        {parsed(text)}
      </div>
    ),
    [text],
  );
