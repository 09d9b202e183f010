import { Clock, KeyRound } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { KeyView } from '../../api/shapes.ts';
import { useIsAdmin, usePublicApi } from '../api/queries.ts';
import { stepTitle } from '../parts/steps.ts';
import { Tile } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { CopyButton } from '../ui/copy.tsx';
import { Ago } from '../ui/format.tsx';
import { Section } from '../ui/page.tsx';
import { PostDialog } from './post-dialog.tsx';
import { type Reply, ReplyView } from './reply.tsx';
import type { InstanceProps } from './use-instance.ts';

const KEY = { icon: KeyRound, tone: 'blue', word: 'expires' } as const;
const TIMER = { icon: Clock, tone: 'amber', word: 'due' } as const;

/** The keys and timers that an instance waits for, and the reply to the key last posted from here. */
export function Keys({ instance, definition }: InstanceProps): ReactNode {
  const { keys, keyCount, timers } = instance;
  const isAdmin = useIsAdmin();
  const publicApi = usePublicApi();
  const [posting, setPosting] = useState<KeyView | null>(null);
  const [posted, setPosted] = useState<Reply | null>(null);
  const controls = (key: KeyView): ReactNode => (
    <>
      {publicApi && <CopyButton text={`${publicApi}/execute/${key.key}`} what={`URL of ${key.name}`} />}
      <Button small aria-label={`Post ${key.name}`} onClick={() => setPosting(key)}>
        Post
      </Button>
    </>
  );
  const awaited = [
    ...keys.map((key) => ({ ...key, ...KEY, time: key.expires, buttons: isAdmin && controls(key) })),
    ...timers.map((timer) => ({ ...timer, ...TIMER, time: timer.due, buttons: null })),
  ];
  return (
    <>
      {posted && <ReplyView {...posted} />}
      {awaited.length > 0 && (
        <Section title="Waiting for">
          <ul className="stack tight">
            {[...awaited.entries()].map(([place, { name, step, icon, tone, word, time, buttons }]) => (
              <li key={place} className="row">
                <Tile icon={icon} tone={tone} />
                <div className="grow">
                  <div className="label clip">{name}</div>
                  <div className="hint clip">
                    to {stepTitle(definition, step)}
                    {time && `, ${word} `}
                    {time && <Ago time={time} />}
                  </div>
                </div>
                {buttons}
              </li>
            ))}
          </ul>
          {keyCount > keys.length && (
            <p className="hint">
              The first {keys.length} of {keyCount.toLocaleString('en')} keys.
            </p>
          )}
        </Section>
      )}
      {posting && <PostDialog target={posting} onReply={setPosted} onClose={() => setPosting(null)} />}
    </>
  );
}
