// What a person sees of a link that leads nowhere. No workflow is known for it, so the words are always these.
import type { Code } from '../../language/codes.ts';
import { textScreen } from '../../language/pages/render.ts';
import { wordsOf } from '../../language/pages/words.ts';
import { errorFields, errorResponse, STATUS } from '../http/errors.ts';
import { show } from './pages.ts';
import { isFromPerson } from './people.ts';

const CUT_SHORT = 'It may be out of date, or have been cut short when it was copied.';

export function showDeadLink(why = CUT_SHORT, status = 404): Response {
  return show(textScreen("This link can't be used", wordsOf(), why), { status });
}

const WHY: Partial<Record<Code, string>> = { link_expired: 'It has expired. Ask its sender for a new one.' };

/** A page for a person, and the usual error for a program. */
export function refuseLink(request: Request, error: unknown): Response {
  if (!isFromPerson(request)) return errorResponse(error);
  const { code } = errorFields(error);
  const status = STATUS[code];
  if (status < 500) return showDeadLink(WHY[code], status);
  const words = wordsOf();
  return show(textScreen(words.sorry, words, words.busy), { status });
}
