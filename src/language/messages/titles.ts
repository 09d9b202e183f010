// The names by which a file's columns are read.
import { type Json, type JsonObject, setOwn } from '../json/json.ts';

const REMEMBERED_SPELLINGS = 1000;
const namesOfTitles = new WeakMap<string[], string[]>();

function fold(title: string): string {
  return title.trim().replace(/\s+/g, ' ').normalize().toLowerCase();
}

/**
 * A name of its own for each column: a second `Phone` is `Phone 2`, and an untitled third column is `Column 3`.
 * A name that is made up never takes one that the file has, in any case or spacing.
 */
function columnNames(titles: readonly string[]): string[] {
  const taken = new Set(titles.map(fold));
  const lastNumbers = new Map<string, number>();
  return titles.map((title, column) => {
    const isUntitled = title.trim() === '';
    const stem = isUntitled ? `Column ${column + 1}` : title;
    let number = (lastNumbers.get(stem) ?? 0) + 1;
    let name = stem;
    if (isUntitled ? taken.has(fold(stem)) : number > 1) {
      while (number < 2 || taken.has(fold(`${stem} ${number}`))) number++;
      name = `${stem.trim()} ${number}`;
    }
    if (!isUntitled) lastNumbers.set(stem, number);
    taken.add(fold(name));
    return name;
  });
}

/** Gives the column of a title or name, or -1: an exact match first, then one that differs in case or spaces. */
export function titleFinder(titles: readonly string[]): (title: string) => number {
  const known = new Map<string, number>();
  const folded = new Map<string, number>();
  for (const names of [titles, columnNames(titles)]) {
    names.forEach((name, column) => {
      if (!known.has(name)) known.set(name, column);
      if (!folded.has(fold(name))) folded.set(fold(name), column);
    });
  }
  return (title) => {
    let column = known.get(title);
    if (column === undefined) {
      column = folded.get(fold(title)) ?? -1;
      if (known.size < titles.length + REMEMBERED_SPELLINGS) known.set(title, column);
    }
    return column;
  };
}

/** Titles lose their surrounding spaces, unless that is all that tells two of them apart. */
export function trimTitles(titles: string[]): string[] {
  const counts = new Map<string, number>();
  for (const title of titles) counts.set(title.trim(), (counts.get(title.trim()) ?? 0) + 1);
  return titles.map((title) => (counts.get(title.trim()) === 1 ? title.trim() : title));
}

/** A row may have more cells than the header. Naming those changes none of the names before them. */
function namesOf(titles: string[], width: number): string[] {
  let names = namesOfTitles.get(titles);
  if (!names || names.length < width) {
    names = columnNames(Array.from({ length: Math.max(width, titles.length) }, (_, at) => titles[at] ?? ''));
    namesOfTitles.set(titles, names);
  }
  return names;
}

/** A row as an object by title, with whatever has been `added` to it. */
export function rowOf(titles: string[], cells: Json[], added?: JsonObject): JsonObject {
  const row: JsonObject = {};
  const width = Math.max(cells.length, titles.length);
  const names = namesOf(titles, width);
  for (let at = 0; at < width; at++) {
    const cell = cells[at] ?? '';
    // Spreadsheets save empty columns beside a table, which are no part of it.
    if (cell !== '' || titles[at]?.trim()) setOwn(row, names[at] as string, cell);
  }
  return added ? { ...row, ...added } : row;
}
