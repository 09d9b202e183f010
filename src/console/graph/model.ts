import type { Edge as FlowEdge, Node } from '@xyflow/react';
import { createContext } from 'react';
import type { Edge } from '../../language/definition/reads.ts';
import type { JsonObject } from '../../language/json/json.ts';
import type { Problem } from '../../language/validate/validate.ts';
import type { Place } from '../parts/steps.ts';
import type { MenuItem } from '../ui/menu.tsx';

/** What is drawn over a step's own content. */
export interface Marks {
  first: boolean;
  selected: string | null;
  /** By part. */
  problems: Record<string, Problem['severity']>;
  /** Null when no instance is shown. `stopped` is a step that an `end` elsewhere cut short. */
  run:
    | 'ran'
    | 'failed'
    | 'running'
    | 'waiting'
    | 'paused'
    | 'unfinished'
    | 'cancelled'
    | 'stopped'
    | 'awaited'
    | 'unreached'
    | null;
  runs: number;
  /** How many of the runs left their failure to an `onError` step. */
  failures: number;
}

export type StepNode = Node<{ step: JsonObject; marks: Marks }, 'step'>;
export type StubNode = Node<{ step: string; title: string; missing: boolean }, 'stub'>;
export type JoinNode = Node<{ place: Place; text: string }, 'join'>;
export type JoinEdge = FlowEdge<{ path: string; taken: boolean | null }, 'join'>;
export type KeyEdge = FlowEdge<
  { from: string; edge: Edge; text: string; group: string; path: string; x: number; y: number; taken: boolean | null },
  'key'
>;

export interface GraphEditing {
  additions(step: JsonObject): MenuItem[];
  addAction(entry: Place): void;
  addKey(maker: Place): void;
  removeEdge(step: string, edge: Edge): void;
}

export const GraphActions = createContext<{ select(place: Place): void; editing?: GraphEditing }>({ select() {} });
