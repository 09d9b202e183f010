// The pages that the API serves to people.
import { html, raw } from 'hono/html';
import type { Element } from '../../language/pages/elements.ts';
import type { Screen } from '../../language/pages/render.ts';
import { PAGE_STYLE } from '../../language/pages/style.ts';

export { html };

/** These pages' addresses are secrets. */
export const PRIVATE = { 'referrer-policy': 'no-referrer', 'cache-control': 'no-store' };

const STYLE = `:root { color-scheme: light dark } body { margin: clamp(0px, 8vw - 2rem, 5rem) 0 }${PAGE_STYLE}`;

type Markup = ReturnType<typeof html>;

export interface PageOptions {
  status?: number;
  headers?: Record<string, string> | undefined;
  /** Our own code, never anything that a user wrote. */
  script?: string;
  /** Whether another site may put it in a frame. */
  embeddable?: boolean | undefined;
}

export function wantsPage(request: Request): boolean {
  return request.headers.get('accept')?.includes('text/html') ?? false;
}

function respond(title: string, body: Markup, options: PageOptions, { lang = 'en', dir = 'ltr' } = {}): Response {
  const { status = 200, script, embeddable } = options;
  const nonce = crypto.randomUUID();
  const document = html`<!doctype html>
<html lang="${lang}" dir="${dir}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="robots" content="noindex">
<title>${title}</title>
<style nonce="${nonce}">${raw(STYLE)}</style>
<main>${body}</main>
${script && html`<script nonce="${nonce}">${raw(script)}</script>`}
</html>`;
  // There is no `form-action`, since a browser would hold it against the redirect that a workflow answers with.
  const policy = [
    `default-src 'none'; style-src 'nonce-${nonce}'; base-uri 'none'`,
    script && `script-src 'nonce-${nonce}'; connect-src 'self'`,
    !embeddable && `frame-ancestors 'none'`,
  ];
  return new Response(String(document), {
    status,
    headers: {
      ...PRIVATE,
      ...options.headers,
      'content-type': 'text/html; charset=utf-8',
      'content-security-policy': policy.filter(Boolean).join('; '),
      'x-content-type-options': 'nosniff',
    },
  });
}

/** `body` comes from the `html` tag, which escapes whatever is put in it. */
export function page(title: string, body: Markup, options: PageOptions = {}): Response {
  return respond(title, html`<div class="page"><h1>${title}</h1>${body}</div>`, options);
}

/** Tags and the names of attributes are our own. All else is escaped. */
function markupOf({ tag, attributes, children }: Element): Markup {
  const pairs = Object.entries(attributes).map(([name, value]) => html` ${name}="${value}"`);
  if (tag === 'input') return html`<input${pairs}>`;
  return html`<${tag}${pairs}>${children.map((child) => (typeof child === 'string' ? child : markupOf(child)))}</${tag}>`;
}

export function show({ title, content, words }: Screen, options: PageOptions = {}): Response {
  return respond(title, markupOf(content), options, words);
}
