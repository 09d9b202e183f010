// Shows a page as a person will see it, drawn by the same code as the real one.

import { type ReactNode, useLayoutEffect, useRef, useState } from 'react';
import { isObject, type Json } from '../../../language/json/json.ts';
import { LIMITS } from '../../../language/limits.ts';
import type { Element } from '../../../language/pages/elements.ts';
import { pageOf } from '../../../language/pages/page.ts';
import { doneScreen, formScreen } from '../../../language/pages/render.ts';
import { PAGE_STYLE } from '../../../language/pages/style.ts';
import { wordsOf } from '../../../language/pages/words.ts';
import { objectAt, parentOf, textAt } from '../../json/pointers.ts';
import { Switcher } from '../../ui/fields.tsx';
import { useEditor } from '../context.ts';

const VIEWS = [
  ['form', 'Preview'],
  ['done', 'Afterwards'],
] as const;

const FRAME = '.page { border: 1px solid #8886; border-radius: .5rem; font-size: 14px }';

function nodeOf({ tag, attributes, children }: Element): HTMLElement {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.map((child) => (typeof child === 'string' ? child : nodeOf(child))));
  return node;
}

/** A shadow root keeps the page's styles and the console's apart. */
function rootIn(host: HTMLElement): ShadowRoot {
  if (host.shadowRoot) return host.shadowRoot;
  const root = host.attachShadow({ mode: 'open' });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(PAGE_STYLE + FRAME);
  root.adoptedStyleSheets = [sheet];
  root.addEventListener('submit', (event) => event.preventDefault());
  return root;
}

/** `path` is that of a key's page, or of the workflow's. */
export function PagePreview({ path, value }: { path: string; value: Json | undefined }): ReactNode {
  const { draft } = useEditor();
  const [view, setView] = useState('form');
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!host.current) return;
    const page = pageOf(objectAt(value));
    const words = wordsOf(objectAt(draft.words), page.words);
    const keyName = path === '/page' ? undefined : textAt(objectAt(draft, parentOf(path)).name);
    const maxUploadBytes = typeof draft.maxUploadBytes === 'number' ? draft.maxUploadBytes : LIMITS.pageUploadBytes;
    const { content } =
      view === 'form' ? formScreen(page, words, { token: '', maxUploadBytes }, keyName) : doneScreen(page, words);
    rootIn(host.current).replaceChildren(nodeOf(content));
  }, [draft, path, value, view]);
  if (!isObject(value)) return null;
  return (
    <>
      <div>
        <Switcher value={view} options={VIEWS} onChange={setView} />
      </div>
      <figure aria-label="Preview of the page" style={{ margin: 0 }}>
        <div ref={host} />
      </figure>
    </>
  );
}
