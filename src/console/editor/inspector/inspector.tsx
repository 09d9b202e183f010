import type { ReactNode } from 'react';
import type { DefinitionPart } from '../../../language/definition/schema.ts';
import { isObject, type Json } from '../../../language/json/json.ts';
import { useIsAdmin } from '../../api/queries.ts';
import { PasteCurl } from '../../curl/paste-curl.tsx';
import { JsonTree } from '../../json/json-tree.tsx';
import { Suggestions } from '../../json/placeholder-completion.ts';
import { objectAt } from '../../json/pointers.ts';
import { kindOf, PARTS, partName } from '../../parts/parts.ts';
import { type Place, stepsById, stepTitle } from '../../parts/steps.ts';
import { Button } from '../../ui/button.tsx';
import { Switcher } from '../../ui/fields.tsx';
import { Messages } from '../../ui/messages.tsx';
import { Notice } from '../../ui/states.tsx';
import { setQuery, useQueryParam } from '../../ui/url.ts';
import { useEditor } from '../context.ts';
import { pathOf, shownAt } from '../draft/edits.ts';
import { holderOf, isWholePart } from '../draft/unfinished.ts';
import { useBinding } from '../forms/binding.ts';
import { Fields } from '../forms/fields.tsx';
import { formSchema, schemaAt } from '../forms/schemas.ts';
import { JsonField } from '../forms/typing.tsx';
import { PanelFrame } from '../panels/panel.tsx';
import { showText } from '../texts.tsx';
import { PartTools } from './part-tools.tsx';
import { useSuggestions } from './use-suggestions.ts';

const VIEWS = [
  ['', 'Form'],
  ['json', 'JSON'],
] as const;

const NOT_AN_OBJECT = 'This must be an object, in { }.';

export function Inspector({ place }: { place: Place }): ReactNode {
  const { session, draft } = useEditor();
  const path = pathOf(draft, place);
  const name = partName(place.part);
  const kind = kindOf(name, objectAt(draft, path));

  function refuse(next: Json | undefined): string | undefined {
    if (!isObject(next)) return NOT_AN_OBJECT;
    if (name !== 'step' || next.id === place.step) return undefined;
    if (typeof next.id !== 'string' || next.id === '') return 'A step needs an "id", as text.';
    return stepsById(draft).has(next.id) ? 'Another step has this id.' : undefined;
  }

  const title = stepTitle(draft, place.step);
  return (
    <PanelFrame
      key={session.keyOf(path)}
      title={name === 'step' ? title : kind.title}
      subtitle={name === 'step' ? 'Step' : `In ${title}`}
      icon={kind.icon}
      tone={kind.tone}
    >
      <PartEditor name={name} path={path} refuse={refuse}>
        <PartTools place={place} />
      </PartEditor>
    </PanelFrame>
  );
}

function refuseProperties(next: Json | undefined): string | undefined {
  if (!isObject(next)) return NOT_AN_OBJECT;
  if (typeof next.name !== 'string' || next.name.trim() === '') return 'A workflow needs a "name", as text.';
  return 'steps' in next ? 'Steps are edited on the graph, or uploaded. Take "steps" out.' : undefined;
}

export function Properties(): ReactNode {
  const { title, hint, icon } = PARTS.definition;
  return (
    <PanelFrame title={title} subtitle={hint} icon={icon}>
      <PartEditor name="definition" path="" refuse={refuseProperties} />
    </PanelFrame>
  );
}

interface PartEditorProps {
  name: DefinitionPart;
  path: string;
  refuse(next: Json | undefined): string | undefined;
  children?: ReactNode;
}

const OMITTED: Partial<Record<DefinitionPart, string[]>> = { definition: ['id'], step: ['stream'] };

function PartEditor({ name, path, refuse, children }: PartEditorProps): ReactNode {
  const { draft, unfinished } = useEditor();
  const value = shownAt(draft, path) ?? null;
  const problems = useBinding(path).problems.filter((one) => path !== '' || !one.path.startsWith('/steps/'));
  const view = useQueryParam('view') === 'json' ? 'json' : '';
  const suggest = useSuggestions(path);
  const part = objectAt(value);
  if (!useIsAdmin()) {
    return (
      <div className="scroll padded stack">
        <Messages problems={problems} />
        <JsonTree value={value} open={6} />
      </div>
    );
  }
  const { title, main } = kindOf(name, part);
  const form = <Fields key={title} path={path} schema={formSchema(name, part)} main={main} omit={OMITTED[name]} />;
  const hidden = unfinished.find((one) => holderOf(one.path) === path && isWholePart(one.path) !== (view === 'json'));
  return (
    <Suggestions value={suggest}>
      <div className="bar">
        <Switcher value={view} options={VIEWS} onChange={(next) => setQuery({ view: next })} />
        <span className="grow" />
        {children}
      </div>
      {hidden && (
        <Notice tone="red">
          <div className="row small">
            <span className="grow">What you typed in {hidden.label} is not applied yet.</span>
            <Button small onClick={() => showText(draft, hidden)}>
              Show
            </Button>
          </div>
        </Notice>
      )}
      {view === 'json' ? (
        <>
          <JsonField fill label="JSON" path={path} schema={schemaAt(name)} problems={problems} refuse={refuse} />
          <div className="json-problems">
            <Messages problems={problems} />
          </div>
        </>
      ) : (
        <div className="scroll padded stack">
          {name === 'fetch' || part.type === 'https' ? <PasteCurl path={path}>{form}</PasteCurl> : form}
        </div>
      )}
    </Suggestions>
  );
}
