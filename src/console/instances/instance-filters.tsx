// The filters of a list of instances. Each is in the address, under its name in the API.
import { SlidersHorizontal, X } from 'lucide-react';
import { DateTime } from 'luxon';
import { type ReactNode, useState } from 'react';
import { useSearch } from 'wouter/use-browser-location';
import { useAllWorkflows } from '../api/queries.ts';
import { Button } from '../ui/button.tsx';
import { type Option, SearchBox, SelectField, TextField } from '../ui/fields.tsx';
import { Filter } from '../ui/filters.tsx';
import { setQuery, useQueryParam, useSearchText } from '../ui/url.ts';
import { STATUSES, TRIGGERS } from './status.tsx';

const TEXTS = { step: 'Failed at step', code: 'Error code', version: 'Version', key: 'Start key' };
const MINUTES = {
  failedFrom: 'Failed from',
  failedTo: 'Failed to',
  updatedFrom: 'Updated from',
  updatedTo: 'Updated to',
};
const FURTHER = [...Object.keys(TEXTS), ...Object.keys(MINUTES), 'warnings'];
const NAMES = ['workflow', 'q', 'status', 'trigger', 'from', 'to', ...FURTHER];

const STATUS_OPTIONS: Option[] = [
  ['', 'Any status'],
  ...Object.entries(STATUSES).map(([status, { label }]): Option => [status, label]),
];
const TRIGGER_OPTIONS: Option[] = [['', 'Any trigger'], ...Object.entries(TRIGGERS)];
const WARNING_OPTIONS: Option[] = [
  ['', 'With or without'],
  ['true', 'With'],
  ['false', 'Without'],
];

const isLabel = (name: string): boolean => name.startsWith('label.');

/** Days and minutes are the reader's own, as are the times in the table. The API judges what can't be read. */
function inApiTerms(name: string, value: string): string {
  if (name !== 'from' && name !== 'to' && !Object.hasOwn(MINUTES, name)) return value.trim();
  const time = DateTime.fromISO(value);
  const unit = value.includes('T') ? 'minute' : 'day';
  return (/to$/i.test(name) ? time.endOf(unit) : time).toISO() ?? value;
}

/** The filter that the address gives, as the API takes it. */
export function useInstanceFilter(): Record<string, string> {
  const given = [...new URLSearchParams(useSearch())].filter(([name]) => NAMES.includes(name) || isLabel(name));
  return Object.fromEntries(given.map(([name, value]) => [name, inApiTerms(name, value)]).filter(([, value]) => value));
}

function WorkflowFilter(): ReactNode {
  const chosen = useQueryParam('workflow');
  const options = (useAllWorkflows() ?? []).map(({ id, name }): Option => [id, name]);
  if (chosen && !options.some(([id]) => id === chosen)) options.push([chosen, chosen]);
  return <Filter name="workflow" label="Workflow" options={[['', 'Any workflow'], ...options]} />;
}

function TypedFilter({ name, label, type }: { name: string; label: string; type?: string }): ReactNode {
  const { text, setText } = useSearchText(name);
  return <TextField label={label} type={type} value={text} onChange={setText} />;
}

function LabelFilter(): ReactNode {
  const [text, setText] = useState('');
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        const [name = '', ...value] = text.split('=');
        setQuery({ [`label.${name.trim()}`]: value.join('=').trim() });
        setText('');
      }}
    >
      <TextField
        label="Label"
        placeholder="name=value, then Enter"
        required
        pattern="[^=]+=.+"
        value={text}
        onChange={setText}
      />
    </form>
  );
}

export function InstanceFilters({
  acrossWorkflows,
  children,
}: {
  acrossWorkflows: boolean;
  children: ReactNode;
}): ReactNode {
  const search = useSearchText('q');
  const filter = useInstanceFilter();
  const inUse = FURTHER.filter((name) => name in filter).length;
  const [open, setOpen] = useState(inUse > 0);
  const labels = Object.entries(filter).filter(([name]) => isLabel(name));
  return (
    <>
      <div className="row wrap">
        <SearchBox label="Search instances" value={search.text} onChange={search.setText} />
        {acrossWorkflows && <WorkflowFilter />}
        <Filter name="status" label="Status" options={STATUS_OPTIONS} />
        <Filter name="trigger" label="Trigger" options={TRIGGER_OPTIONS} />
        <Button icon={SlidersHorizontal} aria-expanded={open} onClick={() => setOpen(!open)}>
          More filters{inUse > 0 && ` (${inUse})`}
        </Button>
        {children}
        <span className="grow" />
        <div className="row muted">
          From
          <Filter name="from" label="Created from" />
          to
          <Filter name="to" label="Created to" />
        </div>
      </div>
      {open && (
        <div className="card padded further-filters">
          {Object.entries(TEXTS).map(([name, label]) => (
            <TypedFilter key={name} name={name} label={label} />
          ))}
          <LabelFilter />
          <SelectField
            label="Warnings"
            options={WARNING_OPTIONS}
            value={filter.warnings ?? ''}
            onChange={(warnings) => setQuery({ warnings })}
          />
          {Object.entries(MINUTES).map(([name, label]) => (
            <TypedFilter key={name} name={name} label={label} type="datetime-local" />
          ))}
        </div>
      )}
      {labels.length > 0 && (
        <div className="row wrap">
          {labels.map(([name, value]) => (
            <Button key={name} icon={X} title="Remove this filter" onClick={() => setQuery({ [name]: null })}>
              <span className="clip">{`${name.slice('label.'.length)} = ${value}`}</span>
            </Button>
          ))}
        </div>
      )}
    </>
  );
}
