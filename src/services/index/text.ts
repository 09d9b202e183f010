// The text of an instance that the index keeps: what `q` searches, and what a row shows of the payload.
import { maskKeys } from '../../engine/secrets/key-mask.ts';
import type { Summary } from '../../engine/views.ts';
import { fold } from '../../language/searching.ts';

const TEXT_LENGTH = 1000;
const PREVIEW_LENGTH = 200;

/** Keys are masked before they are stored, or a search could spell one out letter by letter. */
export function excerpt(text: string): string {
  return maskKeys(text).slice(0, TEXT_LENGTH).toWellFormed();
}

/** One line for each text, so that no search matches across two. */
export function foldLines(texts: string[]): string {
  return texts.map(fold).join('\n');
}

export function searchTextOf({ startKey, error, warnings, fields, labels }: Summary): string {
  const texts = [startKey, error?.code, error?.message, ...warnings, ...fields.map(([, value]) => value)];
  return foldLines([...texts, ...Object.values(labels)].flatMap((text) => (text ? excerpt(text) : [])));
}

export function previewOf({ fields }: Summary): string {
  const text = fields.map(([name, value]) => (name ? `${name}: ${value}` : value)).join(', ');
  const line = text.replace(/[\s\p{Cc}]+/gu, ' ');
  return (line.length > PREVIEW_LENGTH ? `${line.slice(0, PREVIEW_LENGTH - 1)}…` : line).toWellFormed();
}
