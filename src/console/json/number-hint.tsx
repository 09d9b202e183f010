import type { ReactNode } from 'react';
import { phoneLikeNumber } from './typed.ts';

/** Most services want a phone number as text, and nothing else shows that bare digits are not. */
export function NumberHint({ json }: { json: string }): ReactNode {
  const digits = phoneLikeNumber(json);
  return (
    digits && (
      <p className="hint break number-hint" role="note">
        {digits} is a number. If it is a phone number or a code, put it in quotes to make it text: "{digits}".
      </p>
    )
  );
}
