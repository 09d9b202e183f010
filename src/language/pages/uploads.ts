import { partsOf } from '../definition/reads/fields.ts';
import { keysOf, objectOf, objectsIn } from '../definition/reads/parts.ts';
import type { Definition } from '../definition/schema.ts';
import { LIMITS } from '../limits.ts';
import { oncePerObject } from '../remember.ts';

function asksForFile({ page, steps }: Definition): boolean {
  const parts = objectsIn(steps, '').flatMap(({ value }) => partsOf(value, ''));
  const ofKeys = parts.flatMap(({ value }) => keysOf(value, '')).map(({ value }) => value.page);
  const fields = [page, ...ofKeys].flatMap((one) => objectsIn(objectOf(one)?.fields, ''));
  return fields.some(({ value }) => value.type === 'file');
}

/**
 * How large a call with files may be, if that is more than any call may be. A workflow whose page asks for a file has
 * room for a phone's photos, unless its `maxUploadBytes` says otherwise.
 */
export const uploadLimitOf = oncePerObject(
  (definition: Definition): number | undefined =>
    definition.maxUploadBytes ?? (asksForFile(definition) ? LIMITS.pageUploadBytes : undefined),
);
