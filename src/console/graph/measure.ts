// A card's size follows from its step, so the graph is laid out before anything is drawn. graph.css has the same figures.
import type { JsonObject } from '../../language/json/json.ts';
import { listAt } from '../json/pointers.ts';
import { SOURCES } from '../parts/parts.ts';

const HEAD = 42;
const ROW = 44;
const ADD_ROW = 30;
const COLUMN = 236;
const GAP = 8;

export interface Size {
  width: number;
  height: number;
}

/** A step that is on another tab, or does not exist. */
export const STUB_SIZE: Size = { width: 200, height: 36 };

export function cardSize(step: JsonObject, editable: boolean): Size {
  const columns = listAt(step.eval).map((entry) => listAt(entry, '/actions').length + 1);
  const sources = SOURCES.filter((source) => step[source] !== undefined).length;
  const columnHeight = columns.length > 0 ? Math.max(...columns) * ROW + (editable ? ADD_ROW : 0) + GAP : 0;
  return {
    width: Math.max(columns.length, 1) * (COLUMN + GAP) + GAP,
    height: HEAD + sources * (ROW + GAP) + columnHeight,
  };
}

/** Where, from the card's left, an edge leaves: under the condition that makes it. */
export function exitOffset(targetPath: string, cardWidth: number): number {
  if (targetPath === '/onError') return cardWidth - GAP * 6;
  const column = /^\/eval\/(\d+)/.exec(targetPath)?.[1];
  return column === undefined ? GAP * 3 : GAP + Number(column) * (COLUMN + GAP) + COLUMN / 2;
}

/** The strip of a card that holds a part. */
export function partSpan(part: string): { x: number; width: number } {
  return { x: Math.max(0, exitOffset(part, COLUMN) - COLUMN / 2), width: COLUMN };
}

export function labelWidth(text: string, group: string): number {
  return Math.min(text.length * 6.5, 140) + 58 + (group ? Math.min(group.length * 6.5, 70) + 34 : 0);
}
