// The page behind a key's link.
import type { LinkView } from '../../engine/views.ts';
import { Failure } from '../../language/failure.ts';
import { spentScreen } from '../../language/pages/render.ts';
import { wordsOf } from '../../language/pages/words.ts';
import type { Env } from '../../platform/env.ts';
import { linkOfKey } from '../../services/instances/client.ts';
import type { Outcome } from '../../services/instances/commands.ts';
import type { Incoming } from '../http/route.ts';
import { showDeadLink } from './dead-links.ts';
import { show } from './pages.ts';
import { type Form, type Posted, showForm, showOutcome, showRefusal, showRefusedPost } from './people.ts';

/** An instance that has been erased looks like one that never was. */
const UNKNOWN = 'It may have been answered already, or have been cut short when it was copied.';

/** A page has had its workflow's words since its key was made. */
function formOf(link: LinkView | null): Form {
  const { page, words, name, maxUploadBytes } = link ?? {};
  return { page, words: wordsOf(page ? page.words : words), keyName: name, maxUploadBytes };
}

function showClosed(link: LinkView | null): Response {
  const { page, words } = formOf(link);
  if (!link?.spent) return showDeadLink(UNKNOWN);
  return show(spentScreen(page, words, link.spent, link.timezone), { status: 410 });
}

export async function showKey(env: Env, key: string): Promise<Response> {
  try {
    const link = await linkOfKey(env, key);
    return link && !link.spent ? showForm(formOf(link)) : showClosed(link);
  } catch (error) {
    return showRefusal(formOf(null), error);
  }
}

/** `post` posts the key. `posted` is missing if the body could not be read. */
export async function showKeyPosted(
  { env, request }: Incoming,
  key: string,
  posted: Posted | undefined,
  post: (before: Promise<unknown>) => Promise<Outcome>,
): Promise<Response> {
  // It is read first, since an instance that discards itself has no page afterwards.
  const reading = linkOfKey(env, key);
  try {
    const outcome = await post(reading);
    return await showOutcome(env, formOf(await reading), outcome);
  } catch (error) {
    const before = await reading.catch(() => undefined);
    if (before === null || before?.spent) return showClosed(before);
    // Somebody else may have been quicker.
    const isGone = error instanceof Failure && /^key_|^not_found$/.test(error.code);
    return isGone ? showKey(env, key) : showRefusedPost(request, formOf(before ?? null), error, posted);
  }
}
