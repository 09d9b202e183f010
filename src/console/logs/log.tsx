import { ArrowDownToLine, RefreshCw } from 'lucide-react';
import { type ReactNode, useDeferredValue, useMemo, useState } from 'react';
import type { InstanceView, LogLine } from '../../api/shapes.ts';
import { type JsonObject, stringifyJson } from '../../language/json/json.ts';
import { fold } from '../../language/searching.ts';
import { textAt } from '../json/pointers.ts';
import { IconButton } from '../ui/button.tsx';
import { type Option, SearchBox, Select } from '../ui/fields.tsx';
import { count } from '../ui/format.tsx';
import { NotLoaded, OutOfDate } from '../ui/states.tsx';
import { LogLines } from './log-lines.tsx';
import { useLog } from './use-log.ts';

const LEVELS: Option[] = [
  ['', 'All levels'],
  ['error warn info', 'No debug'],
  ['error warn', 'Warnings'],
  ['error', 'Errors'],
];

interface LogProps {
  instance: InstanceView | undefined;
  definition: JsonObject;
  onStep(id: string): void;
  actions?: ReactNode;
}

/** A gap is shown under every filter, since the lines that are looked for may have been in it. */
function matches({ event, level, message, step, data }: LogLine, levels: string, text: string): boolean {
  if (event === 'lines_left_out') return true;
  if (levels && !levels.includes(level)) return false;
  return !text || fold(`${message} ${step ?? ''} ${data === null ? '' : stringifyJson(data)}`).includes(text);
}

export function Log({ instance, definition, onStep, actions }: LogProps): ReactNode {
  const log = useLog(instance);
  const [levels, setLevels] = useState('');
  const [typed, setTyped] = useState('');
  const [following, setFollowing] = useState(true);
  const text = fold(useDeferredValue(typed));
  const all = log.data?.lines;
  const lines = useMemo(() => all?.filter((line) => matches(line, levels, text)) ?? [], [all, levels, text]);
  const nothing = all?.length
    ? 'No line matches.'
    : `Nothing is logged at level ${textAt(definition.logLevel) || 'light'}.`;

  function body(): ReactNode {
    if (!instance) return <p className="padded muted">Each step, condition and action shows here as it runs.</p>;
    if (!all) return <NotLoaded query={log} />;
    if (lines.length === 0) return <p className="padded muted">{nothing}</p>;
    return (
      <LogLines lines={lines} definition={definition} following={following} onFollow={setFollowing} onStep={onStep} />
    );
  }

  return (
    <section className="pane log" aria-label="Log">
      <header className="bar">
        <h2>Log</h2>
        <span className="hint grow clip">{all && count(lines.length, 'line')}</span>
        <SearchBox label="Search log" value={typed} onChange={setTyped} />
        <Select className="input fit" aria-label="Log levels" value={levels} options={LEVELS} onChange={setLevels} />
        <IconButton
          icon={ArrowDownToLine}
          label="Follow"
          aria-pressed={following}
          onClick={() => setFollowing(!following)}
        />
        <IconButton icon={RefreshCw} label="Refresh log" disabled={!instance} onClick={() => log.refetch()} />
        {actions}
      </header>
      {all && <OutOfDate error={log.error} />}
      {body()}
    </section>
  );
}
