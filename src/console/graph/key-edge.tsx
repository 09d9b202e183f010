import { EdgeLabelRenderer, type EdgeProps } from '@xyflow/react';
import { CircleAlert, Clock, CornerDownRight, GitFork, KeyRound, Link2, type LucideIcon, Plug, X } from 'lucide-react';
import { type ReactNode, use } from 'react';
import type { Edge } from '../../language/definition/reads.ts';
import { partHolding } from '../parts/parts.ts';
import type { Tone } from '../ui/badge.tsx';
import { GraphActions, type JoinEdge, type KeyEdge } from './model.ts';

const LOOKS: Record<Edge['kind'], { noun: string; icon: LucideIcon; tone: Tone }> = {
  key: { noun: 'key', icon: KeyRound, tone: 'blue' },
  execute: { noun: 'key', icon: CornerDownRight, tone: 'grey' },
  branch: { noun: 'branch', icon: GitFork, tone: 'accent' },
  delay: { noun: 'delay', icon: Clock, tone: 'amber' },
  ifPast: { noun: 'route', icon: Clock, tone: 'amber' },
  error: { noun: 'route', icon: CircleAlert, tone: 'red' },
  port: { noun: 'port', icon: Plug, tone: 'violet' },
};

export function KeyLine({ data }: EdgeProps<KeyEdge>): ReactNode {
  const { select, editing } = use(GraphActions);
  if (!data) return null;
  const { from, edge, text, group, path, x, y, taken } = data;
  const { noun, icon: Icon, tone } = LOOKS[edge.kind];
  const shown = taken && edge.kind !== 'error' ? 'green' : tone;
  return (
    <>
      <path
        className="wire"
        d={path}
        data-kind={edge.kind}
        data-tone={shown}
        data-taken={taken}
        markerEnd="url(#arrow)"
      />
      <EdgeLabelRenderer>
        <div
          className="wire-label nopan"
          data-tone={shown}
          style={{ translate: `calc(${x}px - 50%) calc(${y}px - 50%)` }}
        >
          <button
            type="button"
            className="row"
            title={text}
            onClick={() => select({ step: from, part: partHolding(edge.path) })}
          >
            <Icon />
            <span className="clip">{text}</span>
          </button>
          {group && (
            <span
              className="key-group"
              title={`In the group "${group}". The first of its keys to be used cancels the others.`}
            >
              <Link2 role="img" aria-label="Group" />
              <span className="clip">{group}</span>
            </span>
          )}
          {editing && (
            <button
              type="button"
              className="remove"
              aria-label={`Remove ${noun} ${edge.name}`}
              onClick={() => editing.removeEdge(from, edge)}
            >
              <X />
            </button>
          )}
        </div>
      </EdgeLabelRenderer>
    </>
  );
}

/** From the last step of a branch to where the branches meet. */
export function JoinLine({ data }: EdgeProps<JoinEdge>): ReactNode {
  const tone = data?.taken ? 'green' : LOOKS.branch.tone;
  return (
    <path
      className="wire"
      d={data?.path}
      data-kind="join"
      data-tone={tone}
      data-taken={data?.taken}
      markerEnd="url(#arrow)"
    />
  );
}

export function ArrowHead(): ReactNode {
  return (
    <svg className="unseen" aria-hidden="true">
      <marker
        id="arrow"
        viewBox="0 0 10 10"
        refX="9"
        refY="5"
        markerWidth="9"
        markerHeight="9"
        markerUnits="userSpaceOnUse"
        orient="auto"
      >
        <path d="M0 0.5 10 5 0 9.5z" fill="context-stroke" />
      </marker>
    </svg>
  );
}
