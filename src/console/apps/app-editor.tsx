import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useDeferredValue, useMemo, useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import type { AppItem, Problem } from '../../api/shapes.ts';
import { appJsonSchema, writtenPart } from '../../language/apps/schema.ts';
import { validateApp } from '../../language/apps/validate.ts';
import { isObject, type Json, type JsonObject, stringifyJson } from '../../language/json/json.ts';
import { useAction } from '../api/action.ts';
import { call, hasCode, url } from '../api/client.ts';
import { JsonBox } from '../json/json-box.tsx';
import { parseTyped, TypingError } from '../json/typed.ts';
import { Button } from '../ui/button.tsx';
import { Messages } from '../ui/messages.tsx';
import { Page } from '../ui/page.tsx';
import { ErrorNotice, Loaded, Notice } from '../ui/states.tsx';
import { toast } from '../ui/toast.tsx';

const SCHEMA = appJsonSchema();
const PROBLEMS_SHOWN = 20;

const BLANK = {
  id: 'chat',
  name: 'Chat',
  baseUrl: 'https://chat.example.com/api',
  auth: { type: 'bearer', hosts: ['chat.example.com'] },
  operations: {
    post: {
      title: 'Post a message',
      input: { type: 'object', required: ['text'], properties: { text: { type: 'string' } } },
      request: { verb: 'POST', url: '/messages', body: { text: '{{input.text}}' } },
    },
  },
};

/** `etag` is that of the app from which the text was begun. */
interface Typed {
  text: string;
  etag?: string | undefined;
}

function read(text: string): { value?: Json; error?: TypingError; problems: Problem[] } {
  try {
    const typed = parseTyped(text);
    const value = isObject(typed) ? writtenPart(typed) : typed;
    return { value, problems: validateApp(value) };
  } catch (error) {
    if (error instanceof TypingError) return { error, problems: [] };
    throw error;
  }
}

function textOf(from: AppItem | undefined, isCopy: boolean): string {
  const app = from ? writtenPart(from as JsonObject) : BLANK;
  return stringifyJson(isCopy ? { ...app, id: `my-${from?.id}`, name: `My ${from?.name}` } : app, 2);
}

function Editor({ from, isCopy }: { from?: AppItem; isCopy: boolean }): ReactNode {
  const edited = isCopy ? undefined : from;
  // Kept until it is saved or discarded, so that neither a reload nor leaving the page loses it.
  const storageKey = `stepwell.v1.typing:app:${from?.id ?? ''}:${isCopy}`;
  const [kept] = useState<Typed | null>(() => JSON.parse(localStorage.getItem(storageKey) ?? 'null'));
  const [typed, setTyped] = useState<Typed>(() => kept ?? { text: textOf(from, isCopy), etag: edited?.etag });
  const settled = useDeferredValue(typed.text);
  const { error, problems } = useMemo(() => read(settled), [settled]);

  function change(text: string): void {
    setTyped({ ...typed, text });
    localStorage.setItem(storageKey, JSON.stringify({ ...typed, text }));
  }

  function leave(id: string | undefined): void {
    localStorage.removeItem(storageKey);
    navigate(id ? url`/apps/${id}` : '/apps');
  }

  const save = useAction({ showsError: true });
  async function store(etag = '*'): Promise<void> {
    const body = parseTyped(typed.text);
    const { id, name } = edited
      ? await call<AppItem>('PUT', url`/apps/${edited.id}`, { body, headers: { 'if-match': etag } })
      : await call<AppItem>('POST', '/apps', { body });
    toast(edited ? `${name} is saved. Each workflow takes the change when it is next published.` : `${name} is saved.`);
    leave(id);
  }

  const isWrong = error !== undefined || problems.some(({ severity }) => severity === 'error');
  const actions = (
    <>
      <Button disabled={save.busy} onClick={() => leave(from?.id)}>
        Discard
      </Button>
      <Button look="primary" busy={save.busy} disabled={isWrong} onClick={() => save.run(() => store(typed.etag))}>
        Save app
      </Button>
    </>
  );
  const placed = problems
    .slice(0, PROBLEMS_SHOWN)
    .map((one) => ({ ...one, message: `${one.path || '/'}: ${one.message}` }));
  return (
    <Page
      title={edited ? `Edit ${edited.name}` : 'New app'}
      text="Each operation is a request under baseUrl that reads {{input}}. Secrets go in a connection."
      actions={actions}
    >
      {kept && <Notice tone="blue">These are edits that you had not saved.</Notice>}
      {hasCode(save.error, 'precondition_failed') ? (
        <Notice tone="amber">
          <div className="row wrap">
            <span className="grow">
              Someone has changed this app since you began, so nothing was saved. Discard your edits to see theirs.
            </span>
            <Button small look="danger" onClick={() => save.run(store)}>
              Replace theirs
            </Button>
          </div>
        </Notice>
      ) : (
        <ErrorNotice error={save.error} />
      )}
      <div className="card pane app-json">
        <JsonBox
          fill
          label="App JSON"
          text={typed.text}
          schema={SCHEMA}
          error={error}
          problems={problems}
          onChange={change}
        />
      </div>
      <ErrorNotice error={error ?? null} />
      <Messages problems={placed} />
    </Page>
  );
}

/** With no id, it begins from an example. The app is read afresh, and that reading is then held on to. */
export function AppEditor({ id, isCopy }: { id: string | undefined; isCopy: boolean }): ReactNode {
  const query = useQuery({
    queryKey: ['app being edited', id],
    queryFn: () => (id ? call<AppItem>('GET', url`/apps/${id}`) : null),
    staleTime: 'static',
    gcTime: 0,
  });
  return (
    <Loaded query={query}>
      {(app) => <Editor from={app ?? undefined} isCopy={app !== null && (isCopy || app.builtIn)} />}
    </Loaded>
  );
}
