// The text that `streamTo` writes, and the names by which files and columns are reached.
import { declaredAsUtf8 } from '../encodings.ts';
import { Failure } from '../failure.ts';
import { LINE_BREAK } from '../formats/records.ts';
import { type Json, toText } from '../json/json.ts';
import { checkSize } from '../template/scope.ts';
import { compileParts, compileTemplate, type Piece, type Scope, type Template } from '../template/template.ts';

/** `text` ends with a line break, or is empty. */
export interface Lines {
  text: string;
  rows: number;
}

export type LinesTemplate = (scope: Scope, destination: string, delimiter?: string) => Lines;

/** One row of the author's text, and the line break that the author gave it. */
interface Row {
  cells: Piece[][];
  end: string;
}

const NOTHING: Lines = { text: '', rows: 0 };
const PAGE = /\.html?$/i;
const FORMULA = /^(?:[\t\r]|\s*[=+\-@])/;
const NUMBER_OR_PHONE = /^(?:[\d +\-().,]*|[+-]?\d+(?:\.\d+)?e[+-]?\d+)$/i;
const NEEDS_QUOTES = /["\r\n]/;

export function compileLines(text: Json, options: { raw?: boolean } = {}): LinesTemplate {
  if (text === '' || text === null) return () => NOTHING;
  const plain = compilePlain(text);
  if (options.raw) return plain;
  // Both can come from placeholders, but they seldom change from one row to the next.
  let latest: { destination: string; delimiter: string | undefined; fill: LinesTemplate } | undefined;
  return (scope, destination, delimiter) => {
    if (latest?.destination !== destination || latest.delimiter !== delimiter) {
      const usual = usualDelimiter(destination);
      latest = { destination, delimiter, fill: usual ? compileTable(text, delimiter || usual) : plain };
    }
    return latest.fill(scope, destination);
  };
}

/** Undefined unless the file is a table. */
export function usualDelimiter(destination: string): string | undefined {
  if (/\.csv$/i.test(destination)) return ',';
  return /\.tsv$/i.test(destination) ? '\t' : undefined;
}

function compilePlain(text: Json): LinesTemplate {
  const fill = compileTemplate(text);
  return (scope, destination) => {
    const filled = declaredAsUtf8(toText(fill(scope)), PAGE.test(destination));
    const ended = filled.endsWith('\n') ? filled : `${filled}\n`;
    return { text: ended, rows: ended.match(LINE_BREAK)?.length ?? 0 };
  };
}

export function checkDelimiter(delimiter: string): void {
  if (!/["\r\n\uFEFF]/.test(delimiter)) return;
  throw new Failure('invalid_csv', 'A "delimiter" can\'t hold a quote or a line break. Use one such as "," or ";".');
}

function compileTable(text: Json, delimiter: string): Template<Lines> {
  checkDelimiter(delimiter);
  const layout = Array.isArray(text)
    ? [{ cells: text.map((cell) => compileParts(toText(cell ?? ''))), end: '\n' }]
    : splitRows(compileParts(toText(text)), delimiter);
  const rows = layout.map(({ cells, end }) => ({ cells: cells.map((parts) => compileCell(parts, delimiter)), end }));
  return (scope) => {
    let filled = '';
    for (const { cells, end } of rows) {
      const out: string[] = [];
      let size = filled.length;
      for (const cell of cells) {
        let at = out.length;
        for (cell(scope, out); at < out.length; at++) size += (out[at] as string).length + delimiter.length;
        checkSize(size, 'One line of a file');
      }
      filled += out.join(delimiter) + end;
    }
    return { text: filled, rows: rows.length };
  };
}

/** Reads the author's text as CSV. A placeholder is opaque, so nothing inside one ends a cell. */
function splitRows(parts: Piece[], delimiter: string): Row[] {
  const rows: Row[] = [];
  let cell: Piece[] = [];
  let cells = [cell];
  let state = 'start' as 'start' | 'bare' | 'quoted';

  /** Takes one token from the front of `rest` and gives its length. */
  const take = (rest: string): number => {
    const end = state === 'quoted' ? undefined : /^(?:\r\n?|\n)/.exec(rest)?.[0];
    if (end !== undefined || (state !== 'quoted' && rest.startsWith(delimiter))) {
      if (end !== undefined) rows.push({ cells, end });
      cell = [];
      if (end === undefined) cells.push(cell);
      else cells = [cell];
      state = 'start';
      return (end ?? delimiter).length;
    }
    const doubled = state === 'quoted' && rest.startsWith('""');
    if (rest[0] === '"' && state !== 'bare' && !doubled) {
      state = state === 'start' ? 'quoted' : 'bare';
      return 1;
    }
    if (typeof cell.at(-1) === 'string') cell.push(`${cell.pop()}${rest[0]}`);
    else cell.push(rest.charAt(0));
    if (state === 'start') state = 'bare';
    return doubled ? 2 : 1;
  };

  for (const part of parts) {
    if (typeof part === 'string') {
      for (let at = 0; at < part.length; ) at += take(part.slice(at));
    } else {
      cell.push(part);
      if (state === 'start') state = 'bare';
    }
  }
  if (state === 'quoted') {
    throw new Failure(
      'invalid_csv',
      'The text of this streamTo opens a quote and never closes it. Write "" for a quote.',
    );
  }
  if (state === 'bare' || cells.length > 1) rows.push({ cells, end: '\n' });
  return rows;
}

function compileCell(parts: Piece[], delimiter: string): (scope: Scope, out: string[]) => void {
  const [first] = parts;
  if (parts.length !== 1 || typeof first !== 'object') {
    return (scope, out) => out.push(quote(fillMixed(parts, scope), delimiter));
  }
  const fromData = (value: Json): string => quote(value === null ? '' : defuse(toText(value)), delimiter);
  return (scope, out) => {
    const value = first.fill(scope);
    if (Array.isArray(value)) for (const item of value) out.push(fromData(item));
    else out.push(fromData(value));
  };
}

/** A formula that the author begins stays one, as long as data adds only numbers to it. */
function fillMixed(parts: Piece[], scope: Scope): string {
  let text = '';
  let authors = true;
  for (const part of parts) {
    const piece = typeof part === 'string' ? part : toText(part.fill(scope));
    if (typeof part !== 'string' && (text.trim() === '' || !NUMBER_OR_PHONE.test(piece))) authors = false;
    checkSize(text.length + piece.length, 'One cell of a file');
    text += piece;
  }
  return authors ? text : defuse(text);
}

function defuse(cell: string): string {
  return FORMULA.test(cell) && !NUMBER_OR_PHONE.test(cell) ? `'${cell}` : cell;
}

function quote(cell: string, delimiter: string): string {
  // The end of a cell can also run into a delimiter of several characters.
  const splits =
    delimiter.length === 1 ? cell.includes(delimiter) : (cell + delimiter).indexOf(delimiter) < cell.length;
  return splits || NEEDS_QUOTES.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell;
}

/** `my-file.csv` gives `myFileCsv`. */
export function fileName(destination: string): string {
  const words = destination.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return words
    .map((word, index) => {
      const rest = (word === word.toUpperCase() ? word.toLowerCase() : word).slice(1);
      return (index === 0 ? word.charAt(0).toLowerCase() : word.charAt(0).toUpperCase()) + rest;
    })
    .join('');
}
