import type { Viewport } from '@xyflow/react';
import type { Box } from './layout.ts';
import type { Size } from './measure.ts';

const MARGIN = 28;
/** Below this the cards can't be read, and a part of the graph serves better than the whole. */
const READABLE_ZOOM = 0.62;

function boundsOf(boxes: Box[]): Box {
  const [x, y] = [Math.min(...boxes.map((box) => box.x)), Math.min(...boxes.map((box) => box.y))];
  const width = Math.max(...boxes.map((box) => box.x + box.width)) - x;
  return { x, y, width, height: Math.max(...boxes.map((box) => box.y + box.height)) - y };
}

/** The whole graph if it can be read at that size, and otherwise its first step. */
export function openingView(boxes: Box[], first: Box | undefined, frame: Size): Viewport {
  const { x: left, y: top, width, height } = boundsOf(boxes);
  const fit = Math.min(1, (frame.width - MARGIN * 2) / width, (frame.height - MARGIN * 2) / height);
  const zoom = fit >= READABLE_ZOOM ? fit : 0.8;
  const fitsAcross = width * zoom <= frame.width - MARGIN * 2;
  const centre = fitsAcross || !first ? left + width / 2 : first.x + first.width / 2;
  const view = { zoom, x: frame.width / 2 - centre * zoom, y: MARGIN - top * zoom };
  // A step that is wider than a phone is shown from its left side, which has its name.
  return first ? { ...view, x: revealing(first, view, frame).x } : view;
}

/** The least move that brings a span into a frame. The start wins when it can't all fit. */
function shift(start: number, length: number, frame: number): number {
  return Math.max(MARGIN - start, Math.min(0, frame - MARGIN - start - length));
}

export function revealing(box: Box, { x, y, zoom }: Viewport, frame: Size): Viewport {
  return {
    zoom,
    x: x + shift(box.x * zoom + x, box.width * zoom, frame.width),
    y: y + shift(box.y * zoom + y, box.height * zoom, frame.height),
  };
}

/** Brings back the side that a panel has just covered, if the graph's width fits what is left. */
export function revealingWidth(boxes: Box[], view: Viewport, frame: Size): Viewport {
  const bounds = boundsOf(boxes);
  return bounds.width * view.zoom > frame.width - MARGIN * 2 ? view : { ...view, x: revealing(bounds, view, frame).x };
}

/** If the cards are too small to read, zooms in on this one. Otherwise the view stays as it is. */
export function zoomingTo(box: Box, view: Viewport, frame: Size): Viewport {
  if (view.zoom >= READABLE_ZOOM) return view;
  const fit = Math.min(1, (frame.width - MARGIN * 2) / box.width, (frame.height - MARGIN * 2) / box.height);
  const zoom = Math.max(fit, READABLE_ZOOM);
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  return { zoom, x: frame.width / 2 - x * zoom, y: frame.height / 2 - y * zoom };
}
