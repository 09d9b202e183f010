import { Background, MiniMap, ReactFlow, ReactFlowProvider, useReactFlow } from '@xyflow/react';
import { Maximize, Minus, Plus } from 'lucide-react';
import { type FocusEvent, type ReactNode, useEffect, useEffectEvent, useMemo, useRef } from 'react';
import type { Place } from '../parts/steps.ts';
import { IconButton } from '../ui/button.tsx';
import { type Picture, useElements } from './elements.ts';
import { ArrowHead, JoinLine, KeyLine } from './key-edge.tsx';
import { type Box, LABEL_HEIGHT } from './layout.ts';
import { labelWidth, partSpan } from './measure.ts';
import { GraphActions, type GraphEditing, type KeyEdge } from './model.ts';
import { JoinCard, StepCard, StubCard } from './step-card.tsx';
import { openingView, revealing, revealingWidth, zoomingTo } from './viewport.ts';

const NODE_TYPES = { step: StepCard, stub: StubCard, join: JoinCard };
const EDGE_TYPES = { key: KeyLine, join: JoinLine };
const MAP_FROM_STEPS = 10;

interface GraphProps extends Picture {
  select(place: Place): void;
  editing?: GraphEditing;
  /** A change starts the view afresh. */
  framing?: string;
}

export function Graph(props: GraphProps): ReactNode {
  const { select, editing } = props;
  const actions = useMemo(() => ({ select, editing }), [select, editing]);
  return (
    <GraphActions value={actions}>
      <ReactFlowProvider>
        <Canvas {...props} />
      </ReactFlowProvider>
    </GraphActions>
  );
}

function labelBox({ x, y, text, group }: NonNullable<KeyEdge['data']>): Box {
  const width = labelWidth(text, group);
  return { x: x - width / 2, y: y - LABEL_HEIGHT / 2, width, height: LABEL_HEIGHT };
}

function Canvas(props: GraphProps): ReactNode {
  const { nodes, edges, boxes } = useElements(props, props.editing !== undefined);
  const flow = useReactFlow();
  const frame = useRef<HTMLElement>(null);

  /** Where they can't all be shown, a later box wins. */
  function reveal(wanted: Box[], from = flow.getViewport()): void {
    const size = frame.current?.getBoundingClientRect();
    if (size) flow.setViewport(wanted.reduce((view, box) => revealing(box, view, size), from));
  }

  const selectedBox = props.selected ? boxes.get(props.selected.step) : undefined;
  const part = partSpan(props.selected?.part ?? '');
  const selection = selectedBox ? [selectedBox, { ...selectedBox, x: selectedBox.x + part.x, width: part.width }] : [];
  const revealedStep = useRef<string>(undefined);
  const revealSelected = useEffectEvent((at: string | undefined) => {
    const size = frame.current?.getBoundingClientRect();
    // Someone who zooms out while they edit a step stays zoomed out.
    const isNew = revealedStep.current !== props.selected?.step;
    revealedStep.current = at && props.selected?.step;
    if (!size || !selectedBox) return;
    const view = revealingWidth([...boxes.values()], flow.getViewport(), size);
    reveal(selection, isNew ? zoomingTo(selectedBox, view, size) : view);
  });
  const open = useEffectEvent(() => {
    if (!frame.current) return;
    const first = nodes.find((node) => node.type === 'step' && node.data.marks.first) ?? nodes[0];
    const firstBox = first && { ...first.position, width: first.width ?? 0, height: first.height ?? 0 };
    const labels = edges.flatMap((edge) => (edge.type === 'key' && edge.data ? labelBox(edge.data) : []));
    reveal(selection, openingView([...boxes.values(), ...labels], firstBox, frame.current.getBoundingClientRect()));
  });
  const framing = flow.viewportInitialized ? `${props.framing}` : null;
  const selectedAt = selectedBox && JSON.stringify(selection);
  useEffect(() => revealSelected(selectedAt), [selectedAt]);
  useEffect(() => void (framing && open()), [framing]);

  /** The keyboard can reach what is out of sight, so the view follows it. */
  function followFocus({ target }: FocusEvent): void {
    if (!target.matches('.react-flow__viewport :focus-visible')) return;
    const { left, top, width, height } = target.getBoundingClientRect();
    const zoom = flow.getZoom();
    reveal([{ ...flow.screenToFlowPosition({ x: left, y: top }), width: width / zoom, height: height / zoom }]);
  }

  return (
    <section className="graph" ref={frame} aria-label="Graph" onFocus={followFocus}>
      <ArrowHead />
      <ReactFlow
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
        deleteKeyCode={null}
        panActivationKeyCode={null}
        zoomOnDoubleClick={false}
        panOnScroll
        minZoom={0.05}
        maxZoom={1.5}
      >
        <Background gap={20} size={1.5} />
        {nodes.length >= MAP_FROM_STEPS && <MiniMap pannable zoomable position="top-right" width={130} height={100} />}
      </ReactFlow>
      <div className="zoom card" data-repeats>
        <IconButton small icon={Plus} label="Zoom in" onClick={() => flow.zoomIn()} />
        <IconButton small icon={Minus} label="Zoom out" onClick={() => flow.zoomOut()} />
        <IconButton small icon={Maximize} label="Show all" onClick={() => flow.fitView({ maxZoom: 1 })} />
      </div>
    </section>
  );
}
