import { Handle, type NodeProps, Position } from '@xyflow/react';
import { Flag, GitMerge, KeyRound, Plus } from 'lucide-react';
import { type ReactNode, use, useMemo } from 'react';
import { takes } from '../../language/actions/index.ts';
import type { JsonObject } from '../../language/json/json.ts';
import { STATUSES } from '../instances/status.tsx';
import { listAt, objectAt, pointersIn, textAt } from '../json/pointers.ts';
import { edgeNoun, kindOf, PARTS, partName, SOURCES } from '../parts/parts.ts';
import { idOf, titleOf } from '../parts/steps.ts';
import { Badge, SEVERITIES, Sign, Tile, type Tone } from '../ui/badge.tsx';
import { IconButton } from '../ui/button.tsx';
import { Menu } from '../ui/menu.tsx';
import { GraphActions, type JoinNode, type Marks, type StepNode, type StubNode } from './model.ts';

interface PartProps {
  step: JsonObject;
  marks: Marks;
  part: string;
}

// React Flow draws an edge only between handles. The layout, not they, says where it runs.
const HANDLES = (
  <>
    <Handle type="target" position={Position.Top} isConnectable={false} />
    <Handle type="source" position={Position.Bottom} isConnectable={false} />
  </>
);

export function StepCard({ data: { step, marks } }: NodeProps<StepNode>): ReactNode {
  // A card that has only moved keeps its content.
  const look = JSON.stringify(marks);
  return useMemo(() => <Card step={step} marks={JSON.parse(look)} />, [step, look]);
}

function Card({ step, marks }: Omit<PartProps, 'part'>): ReactNode {
  const { editing } = use(GraphActions);
  return (
    <section className="step" aria-label={`Step ${titleOf(step)}`} data-run={marks.run} data-step={idOf(step)}>
      {HANDLES}
      <header className="row">
        <Choose step={step} marks={marks} part="">
          {marks.first && <Sign icon={Flag} tone="accent" label="First step" />}
          <strong className="clip">{titleOf(step)}</strong>
        </Choose>
        <RunBadge marks={marks} />
        {editing && (
          <Menu items={editing.additions(step)}>
            <IconButton small icon={Plus} label="Add to step" />
          </Menu>
        )}
      </header>
      {SOURCES.map(
        (name) => step[name] !== undefined && <Part key={name} step={step} marks={marks} part={`/${name}`} />,
      )}
      <div className="columns">
        {pointersIn(step, '/eval').map((part) => (
          <Column key={part} step={step} marks={marks} part={part} />
        ))}
      </div>
    </section>
  );
}

export function StubCard({ data }: NodeProps<StubNode>): ReactNode {
  const { select } = use(GraphActions);
  return (
    <div className="stub row" data-tone={data.missing ? 'red' : 'grey'}>
      {HANDLES}
      {data.missing ? (
        <span className="clip">Missing step: {data.title}</span>
      ) : (
        <button type="button" className="clip" onClick={() => select({ step: data.step, part: '' })}>
          Active step: {data.title}
        </button>
      )}
    </div>
  );
}

export function JoinCard({ data }: NodeProps<JoinNode>): ReactNode {
  const { select } = use(GraphActions);
  return (
    <div className="stub join row" data-tone="accent" title="When every branch is done, the step that forked goes on.">
      {HANDLES}
      <GitMerge />
      <button type="button" className="clip" onClick={() => select(data.place)}>
        {data.text}
      </button>
    </div>
  );
}

const RUN_BADGES = {
  ...STATUSES,
  ran: { ...STATUSES.completed, label: 'Ran' },
  awaited: { ...STATUSES.waiting, label: 'Awaited' },
  unfinished: { ...STATUSES.waiting, label: 'Unfinished' },
  stopped: { ...STATUSES.cancelled, label: 'Stopped' },
};

function RunBadge({ marks: { run, runs, failures } }: { marks: Marks }): ReactNode {
  if (!run || run === 'unreached') return null;
  const { label, ...look } = RUN_BADGES[run];
  const [all, failed] = [runs.toLocaleString('en'), failures.toLocaleString('en')];
  const often = run === 'ran' ? ` ${all}×` : run === 'failed' && failures > 0 ? ` ${failed} of ${all}` : '';
  return <Badge {...look}>{runs > 1 ? label + often : label}</Badge>;
}

function Choose({ step, marks, part, children }: PartProps & { children: ReactNode }): ReactNode {
  const { select } = use(GraphActions);
  const problem = marks.problems[part];
  return (
    <button
      type="button"
      className="choose row"
      aria-current={marks.selected === part}
      onClick={() => select({ step: idOf(step), part })}
    >
      {children}
      {problem && <Sign {...SEVERITIES[problem]} label={problem === 'error' ? 'Has an error' : 'Has a warning'} />}
    </button>
  );
}

function Part({ step, marks, part }: PartProps): ReactNode {
  const { editing } = use(GraphActions);
  const value = objectAt(step, part);
  const kind = kindOf(partName(part), value);
  const makesKeys = part === '/fetch' || takes(value, 'nextStep');
  return (
    <div className="part">
      <Choose step={step} marks={marks} part={part}>
        <Tile icon={kind.icon} tone={kind.tone} />
        <span className="grow">
          <span className="title clip">
            {textAt(value.label) || kind.title} {value.stream === true && <span className="muted">· each row</span>}
          </span>
          <span className="summary clip">{kind.summary(value).slice(0, 200)}</span>
        </span>
      </Choose>
      {editing && (makesKeys || takes(value, 'ports')) && (
        <IconButton
          small
          icon={KeyRound}
          label={`Add ${edgeNoun(part === '/fetch' ? {} : value)}`}
          onClick={() => editing.addKey({ step: idOf(step), part })}
        />
      )}
    </div>
  );
}

const GROUP_TONES: Tone[] = ['violet', 'blue', 'amber', 'accent'];

function Column({ step, marks, part }: PartProps): ReactNode {
  const { editing } = use(GraphActions);
  const entry = objectAt(step, part);
  const summary = PARTS.entry.summary(entry);
  const group = textAt(entry.group);
  const groups = listAt(step.eval).map((other) => textAt(other, '/group'));
  const follows = group !== '' && groups.indexOf(group) < Number(part.split('/')[2]);
  const word = summary ? (follows ? 'Else if' : 'If') : follows ? 'Otherwise' : 'Always';
  const tone = GROUP_TONES[[...new Set(groups.filter(Boolean))].indexOf(group) % GROUP_TONES.length];
  return (
    <div className="column" data-tone={tone}>
      <Choose step={step} marks={marks} part={part}>
        <span className="grow">
          <span className="title clip">{textAt(entry.name) || textAt(entry.label) || word}</span>
          <span className="summary clip">
            {summary ? `${word.toLowerCase()} ${summary}` : follows ? 'if none before held' : 'no comparisons'}
          </span>
        </span>
        {group && <Badge tone={tone}>{group}</Badge>}
      </Choose>
      {pointersIn(step, `${part}/actions`).map((action) => (
        <Part key={action} step={step} marks={marks} part={action} />
      ))}
      {editing && (
        <button
          type="button"
          className="add row"
          aria-haspopup="dialog"
          onClick={() => editing.addAction({ step: idOf(step), part })}
        >
          <Plus /> Add action
        </button>
      )}
    </div>
  );
}
