import { FileText, Workflow, X } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import { Link } from 'wouter';
import { workflowLink } from '../editor/context.ts';
import { pathOf } from '../editor/draft/edits.ts';
import { DownloadButton } from '../files/download.tsx';
import { JsonTree } from '../json/json-tree.tsx';
import { objectAt } from '../json/pointers.ts';
import { type Place, stepTitle } from '../parts/steps.ts';
import { Tile } from '../ui/badge.tsx';
import { IconButton } from '../ui/button.tsx';
import { Switcher } from '../ui/fields.tsx';
import { bytes, count, fullTime } from '../ui/format.tsx';
import { Section } from '../ui/page.tsx';
import { Notice } from '../ui/states.tsx';
import { setQuery, useQueryParam, withQuery } from '../ui/url.ts';
import { Keys } from './keys.tsx';
import { Labels } from './labels.tsx';
import { InstanceLink, TRIGGERS } from './status.tsx';
import { TimeSpent } from './time-spent.tsx';
import type { InstanceProps } from './use-instance.ts';

const TABS = new Map([
  ['data', Data],
  ['children', Children],
  ['files', Files],
]);

export function Details({ instance, definition, selected }: InstanceProps & { selected: Place | null }): ReactNode {
  const tab = useQueryParam('tab');
  const Tab = TABS.get(tab) ?? Overview;
  if (selected) return <Part instance={instance} definition={definition} place={selected} />;
  const options = [
    ['', 'Overview'],
    ['data', 'Data'],
    ['children', 'Children', instance.children.length],
    ['files', 'Files', instance.files.length],
  ] as const;
  return (
    <aside className="pane side-panel" aria-label="Details">
      <div className="bar">
        <Switcher<string>
          value={TABS.has(tab) ? tab : ''}
          options={options}
          onChange={(next) => setQuery({ tab: next })}
        />
      </div>
      <div className="scroll padded stack sections">
        <Tab instance={instance} definition={definition} />
      </div>
    </aside>
  );
}

function Part({ instance, definition, place }: InstanceProps & { place: Place }): ReactNode {
  return (
    <aside className="pane side-panel" aria-label="Details">
      <header className="bar">
        <h2 className="grow clip">{stepTitle(definition, place.step)}</h2>
        <Link className="link small" href={withQuery({}, workflowLink(instance.workflow))}>
          Open in editor
        </Link>
        <IconButton icon={X} label="Close panel" onClick={() => setQuery({ step: null, part: null })} />
      </header>
      <div className="scroll padded">
        <JsonTree key={place.step + place.part} value={objectAt(definition, pathOf(definition, place))} open={6} />
      </div>
    </aside>
  );
}

function Overview({ instance, definition }: InstanceProps): ReactNode {
  const { trigger, version, created, updated, finished, startKey, parent, rerunOf, warnings } = instance;
  const facts = {
    'Started by': TRIGGERS[trigger],
    Version: version ?? 'The draft',
    Created: fullTime(created),
    [finished ? 'Finished' : 'Last updated']: fullTime(finished ?? updated),
    'Start key': startKey,
    Labels: Object.keys(instance.labels).length > 0 ? <Labels labels={instance.labels} /> : null,
    Parent: parent && <InstanceLink id={parent} />,
    'Rerun of': rerunOf && <InstanceLink id={rerunOf} />,
  };
  return (
    <>
      <Keys instance={instance} definition={definition} />
      <dl className="facts">
        {Object.entries(facts).map(
          ([name, fact]) =>
            fact !== null && (
              <Fragment key={name}>
                <dt>{name}</dt>
                <dd className="break">{fact}</dd>
              </Fragment>
            ),
        )}
      </dl>
      {warnings.length > 0 && (
        <Section title="Warnings">
          {warnings.map((warning) => (
            <Notice key={warning} tone="amber">
              {warning}
            </Notice>
          ))}
        </Section>
      )}
      <TimeSpent instance={instance} definition={definition} />
      <Section title="Payload">
        <JsonTree value={instance.payload} />
      </Section>
    </>
  );
}

function Data({ instance: { data } }: InstanceProps): ReactNode {
  return Object.keys(objectAt(data)).length > 0 ? (
    <JsonTree value={data} />
  ) : (
    <p className="muted">Nothing has been saved under instance.</p>
  );
}

function Children({ instance: { children } }: InstanceProps): ReactNode {
  if (children.length === 0) return <p className="muted">It has no child instances.</p>;
  return (
    <ul className="list">
      {children.map(({ instance, workflow }) => (
        <li key={instance} className="row">
          <Tile icon={Workflow} tone="accent" />
          <span className="grow clip">{workflow}</span>
          <InstanceLink id={instance} />
        </li>
      ))}
    </ul>
  );
}

function Files({ instance: { files } }: InstanceProps): ReactNode {
  if (files.length === 0) return <p className="muted">It has no files.</p>;
  return (
    <ul className="list">
      {files.map((file) => (
        <li key={file.id} className="row">
          <Tile icon={FileText} tone="amber" />
          <div className="grow">
            <div className="label clip">{file.name}</div>
            <div className="hint">
              {file.rows !== null && `${count(file.rows, 'row')} · `}
              {bytes(file.size)}
            </div>
          </div>
          <DownloadButton file={file} />
        </li>
      ))}
    </ul>
  );
}
