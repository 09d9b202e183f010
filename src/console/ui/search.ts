// Searching and sorting what the console has loaded.
import { compareNames, fold } from '../../language/searching.ts';

/**
 * The items that have every word of the query, whatever the letter case and the accents. Those that have them all in
 * their name come first.
 */
export function search<Item>(
  items: Item[],
  query: string,
  textsOf: (item: Item) => [name: string, more: string],
): Item[] {
  const words = fold(query).split(' ');
  const hasAll = (text: string): boolean => words.every((word) => text.includes(word));
  const found = items
    .map((item) => ({ item, texts: textsOf(item).map(fold) }))
    .filter(({ texts }) => hasAll(texts.join(' ')));
  const rankOf = ({ texts: [name = ''] }: { texts: string[] }): number => (hasAll(name) ? 0 : 1);
  return found.sort((one, other) => rankOf(one) - rankOf(other)).map(({ item }) => item);
}

export function byName<Item extends { name: string }>(items: Item[]): Item[] {
  return items.toSorted((one, other) => compareNames(one.name, other.name));
}
