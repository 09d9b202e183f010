// Unfinished text, as it is shown away from its input.
import type { ReactNode } from 'react';
import type { JsonObject } from '../../language/json/json.ts';
import { placeOf, stepTitle } from '../parts/steps.ts';
import { Button } from '../ui/button.tsx';
import { CopyLine } from '../ui/copy.tsx';
import { Notice } from '../ui/states.tsx';
import { queryFor, show, useEditor } from './context.ts';
import { isWholePart, type Unfinished } from './draft/unfinished.ts';

/** Opens the panel and the view that have the text's input. */
export function showText(draft: JsonObject, { path }: Pick<Unfinished, 'path'>): void {
  const panel = /^\/(webhook|schedules)\//.test(path) ? 'triggers' : 'properties';
  show({ ...queryFor(draft, path, panel), view: isWholePart(path) ? 'json' : null });
}

/** Its input may be on no form any more, as after a change of operator, so it can be copied and discarded from here. */
export function KeptText({ text }: { text: Unfinished }): ReactNode {
  const { session } = useEditor();
  return (
    <div className="row kept-text">
      <div className="grow">
        <CopyLine text={text.text} what="your text" />
      </div>
      <Button small onClick={() => session.discard(text)}>
        Discard
      </Button>
    </div>
  );
}

export function StrandedTexts(): ReactNode {
  return useEditor().stranded.map((text) => {
    const place = placeOf(text.seen, text.path);
    return (
      <div key={text.path + text.text} className="banner" role="alert">
        <Notice tone="amber">
          You were typing in {text.label}
          {place && `, in the step "${stepTitle(text.seen, place.step)}"`}, and that part is gone. Your text is kept
          here.
          <KeptText text={text} />
        </Notice>
      </div>
    );
  });
}
