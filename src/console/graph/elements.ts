// Turns a definition, and what is to be shown over it, into React Flow's nodes and edges.
import { useLayoutEffect, useMemo, useRef } from 'react';
import type { InstanceView } from '../../engine/views.ts';
import { waitSummary } from '../../language/actions/execute.ts';
import { type Edge, initialStepId } from '../../language/definition/reads.ts';
import type { JsonObject } from '../../language/json/json.ts';
import type { Problem } from '../../language/validate/validate.ts';
import { objectAt, parentOf, textAt } from '../json/pointers.ts';
import { partHolding } from '../parts/parts.ts';
import { asDefinition, edgesOf, type Place, placeOf, stepsById, titleOf } from '../parts/steps.ts';
import { joinsOf, linesInto } from './joins.ts';
import { type Box, layOut, type Shape } from './layout.ts';
import { cardSize, exitOffset, labelWidth, STUB_SIZE } from './measure.ts';
import type { JoinEdge, JoinNode, KeyEdge, Marks, StepNode, StubNode } from './model.ts';
import { type Route, routeEdges } from './routes.ts';
import { runMarks } from './run-marks.ts';

export interface Picture {
  definition: JsonObject;
  /** The ids of the steps to draw. */
  shown: Set<string>;
  selected: Place | null;
  problems?: Problem[];
  /** The instance whose path is lit. */
  run?: InstanceView;
}

export interface Elements {
  nodes: (StepNode | StubNode | JoinNode)[];
  edges: (KeyEdge | JoinEdge)[];
  boxes: Map<string, Box>;
}

function edgeText(step: JsonObject, { kind, name, path }: Edge): string {
  if (kind === 'delay') return `${name} · ${waitSummary(objectAt(step, partHolding(path)))}`;
  return kind === 'error' ? 'on error' : kind === 'ifPast' ? 'if past' : name;
}

/** The group of the key that makes this edge, or empty text. */
function groupOf(step: JsonObject, { path }: Edge): string {
  return path.includes('/nextStep/') ? textAt(step, `${parentOf(path)}/group`) : '';
}

function problemsByStep({ definition, problems = [] }: Picture): Map<string, Marks['problems']> {
  const byStep = new Map<string, Marks['problems']>();
  for (const { path, severity } of problems) {
    const place = placeOf(definition, path);
    if (!place) continue;
    const marks = byStep.get(place.step) ?? {};
    if (marks[place.part] !== 'error') marks[place.part] = severity;
    byStep.set(place.step, marks);
  }
  return byStep;
}

function arrange(shape: Shape): { boxes: Map<string, Box>; routes: Route[] } {
  const layout = layOut(shape);
  return { boxes: layout.boxes, routes: routeEdges(shape, layout) };
}

/** Hands back the last render's object for what has not changed, which React Flow then doesn't draw again. */
function useUnchanged<Item extends Elements['nodes' | 'edges'][number]>(items: Item[]): Item[] {
  const last = useRef(new Map<string, { item: Item; step: unknown; look: string }>());
  const kept = items.map((item) => {
    const step = item.type === 'step' ? item.data.step : undefined;
    const look = JSON.stringify(item, (_name, value) => (value === step ? undefined : value));
    const before = last.current.get(item.id);
    return before?.look === look && before.step === step ? before : { item, step, look };
  });
  useLayoutEffect(() => {
    last.current = new Map(kept.map((one) => [one.item.id, one]));
  });
  return kept.map(({ item }) => item);
}

export function useElements(picture: Picture, editable: boolean): Elements {
  const { definition, shown, selected, run } = picture;
  const steps = stepsById(definition);
  const drawn = [...steps].filter(([id]) => shown.has(id));
  const links = drawn.flatMap(([from, step]) =>
    edgesOf(step).map((edge) => ({ from, edge, text: edgeText(step, edge), group: groupOf(step, edge) })),
  );
  const stubs = [...new Set(links.map(({ edge }) => edge.to))].filter((id) => !shown.has(id));
  const joins = new Map(joinsOf(new Map(drawn)).map((join) => [join.id, join]));
  const joining = linesInto([...joins.values()]);
  const widthOf = (id: string): number => (joins.has(id) ? STUB_SIZE : cardSize(steps.get(id) ?? {}, editable)).width;
  // As text, so that an edit that moves nothing is not laid out again.
  const shape = JSON.stringify({
    nodes: [
      ...drawn.map(([id, step]) => ({ id, ...cardSize(step, editable) })),
      ...[...stubs, ...joins.keys()].map((id) => ({ id, ...STUB_SIZE })),
    ],
    edges: [
      ...links.map(({ from, edge, text, group }) => ({
        from,
        to: edge.to,
        exit: exitOffset(edge.path, widthOf(from)),
        labelWidth: labelWidth(text, group),
      })),
      ...joining.map(({ from, join }) => ({ from, to: join.id, exit: widthOf(from) / 2, labelWidth: 0 })),
    ],
  } satisfies Shape);
  const { boxes, routes } = useMemo(() => arrange(JSON.parse(shape)), [shape]);

  const problems = problemsByStep(picture);
  const first = initialStepId(asDefinition(definition));
  const nodes = [...boxes].map(([id, { x, y, width, height }]): Elements['nodes'][number] => {
    const frame = { id: `step:${id}`, position: { x, y }, width, height, measured: { width, height } };
    const join = joins.get(id);
    if (join) return { ...frame, type: 'join', data: { place: join.place, text: `Join: ${join.name}` } };
    const step = steps.get(id);
    if (!step || !shown.has(id))
      return { ...frame, type: 'stub', data: { step: id, title: titleOf(step) || id, missing: !step } };
    const part = selected?.step === id ? selected.part : null;
    const marks = { first: id === first, selected: part, problems: problems.get(id) ?? {}, ...runMarks(run, id) };
    return { ...frame, type: 'step', data: { step, marks } };
  });
  const edges = links.map(({ from, edge, text, group }, index): KeyEdge => {
    const { path, label } = routes[index] ?? { path: '', label: { x: 0, y: 0 } };
    const key = edge.path.includes('/nextStep/') ? edge.name : null;
    const taken = run ? run.path.edges.some((one) => one.from === from && one.to === edge.to && one.key === key) : null;
    const data = { from, edge, text, group, path, ...label, taken };
    return { id: `${from}${edge.path}`, type: 'key', source: `step:${from}`, target: `step:${edge.to}`, data };
  });
  const joined = joining.map(({ from, join, end }, index): JoinEdge => {
    const taken = run ? runMarks(run, end).run === 'ran' && runMarks(run, join.place.step).runs > 0 : null;
    const data = { path: routes[links.length + index]?.path ?? '', taken };
    return { id: `${from}${join.id}`, type: 'join', source: `step:${from}`, target: `step:${join.id}`, data };
  });
  return { nodes: useUnchanged(nodes), edges: useUnchanged([...edges, ...joined]), boxes };
}
