// The order of the `sort` function, and of a report's `sort`: numbers and amounts by size, dates by time, and other
// text as in a dictionary.

import { Failure } from '../failure.ts';
import { readAmount } from '../json/amounts.ts';
import { compare, type Decimal, digitsIn, toDecimal } from '../json/decimal.ts';
import { isObject, type Json } from '../json/json.ts';
import { describeValue } from '../json/numbers.ts';
import { compareText } from '../searching.ts';
import { COST } from '../template/fuel.ts';
import type { Scope } from '../template/scope.ts';
import { isMeantAsDate, readDate } from '../time/dates.ts';
import { zoneNamed } from '../time/zones.ts';
import { type ItemPath, isBlank, readItemPath, valueAt } from './item-path.ts';

type Key = Decimal | string;

function compareKeys(a: Key, b: Key): number {
  if (typeof a !== 'string') return typeof b === 'string' ? -1 : compare(a, b);
  return typeof b === 'string' ? compareText(a, b) : 1;
}

function isMeantAsNumber(value: Json): boolean {
  return digitsIn(value) !== undefined || (typeof value === 'string' && readAmount(value, ',') !== undefined);
}

export function timesOf(dates: Json[], scope: Scope): number[] {
  scope.spend?.(dates.length * (zoneNamed(scope.timezone).isUniversal ? COST.date : COST.zonedDate));
  return dates.map((date) => readDate(date, scope.timezone));
}

function keysOf(values: Json[], scope: Scope): Key[] {
  if (values.every(isMeantAsDate)) return timesOf(values, scope);
  // In a column of numbers, one such as 1,200 that can be read in two ways fails, and is not sorted as text.
  const areNumbers = values.every(isMeantAsNumber);
  return values.map((value) => {
    if (Array.isArray(value) || isObject(value)) {
      const remedy = 'Give it the path of what to sort by, as in sort("price").';
      throw new Failure('invalid_value', `"sort" can't order ${describeValue(value)}. ${remedy}`);
    }
    return areNumbers || digitsIn(value) !== undefined ? toDecimal(value, 'An item given to "sort"') : String(value);
  });
}

/** Items that tie keep their order, and those with no value come last in either direction. */
export function sorted(items: Json[], by: ItemPath | undefined, scope: Scope): Json[] {
  const descends = by?.text.startsWith('-');
  const path = by && descends ? readItemPath(by.text.slice(1)) : by;
  const values = items.map((item) => valueAt('sort', item, path));
  const keys = keysOf(values.filter((value) => !isBlank(value)) as Json[], scope);
  const direction = descends ? -1 : 1;
  return items
    .filter((_, at) => !isBlank(values[at]))
    .map((item, at) => ({ item, key: keys[at] as Key }))
    .sort((a, b) => direction * compareKeys(a.key, b.key))
    .map(({ item }) => item)
    .concat(items.filter((_, at) => isBlank(values[at])));
}
