// What an instance shows of itself, with its secrets masked.

import type { JsonObject } from '../../language/json/json.ts';
import { iso } from '../../language/time/iso.ts';
import { allWholeFiles, wholeFileView } from '../files/whole-files.ts';
import { allFiles, fileView } from '../files/written-files.ts';
import { liveRun } from '../scheduling/turns.ts';
import type { FileView, InstanceView, KeyView, Page, Progress, Start, Summary, TimerView } from '../views.ts';
import { isShowable, type ShortValue } from './fields.ts';
import { statusOf } from './lifecycle.ts';
import type { Machine } from './machine.ts';
import type { Key } from './state.ts';
import { showTime } from './time-spent.ts';

const SHOWN = 100;

/** Each key is read by itself and let go of, since its `with` or its payload may be large. */
function showEach<View>(machine: Machine, ids: number[], show: (key: Key) => View): View[] {
  return ids.map((id) => show(machine.keys.peek(id) as Key));
}

export function showKeys(machine: Machine, cursor: string | null, limit: number): Page<KeyView> {
  const ids = machine.keyList.ids('keys', Number(cursor) || 0, limit + 1);
  const items = showEach(machine, ids.slice(0, limit), ({ name, step, id, nonce, groupName, expires, page }) => ({
    name,
    step,
    key: machine.ports.keyText(id, nonce),
    group: groupName === undefined ? null : machine.secrets.masker.text(groupName),
    expires: expires === undefined ? null : iso(expires),
    ...(page?.fields && { fields: page.fields }),
    ...(page?.buttons && { buttons: page.buttons }),
  }));
  return { items, cursor: ids.length > limit ? String(ids[limit - 1]) : null };
}

function showTimers(machine: Machine): TimerView[] {
  return showEach(machine, machine.keyList.ids('timers', 0, SHOWN), ({ name, step, delay }) => ({
    name,
    step,
    due: delay?.due || delay?.opens ? iso(delay.due ?? delay.opens ?? 0) : null,
  }));
}

function showProgress(machine: Machine): Progress | null {
  const run = liveRun(machine, machine.core.streaming ?? 0);
  if (!run?.loop) return null;
  const { rows, count, stream } = run.loop;
  const portion = machine.portions.get(run.id);
  const share =
    stream && portion?.rows.length ? (stream.taken / portion.rows.length) * (portion.bytes - stream.bytes) : 0;
  const inPass = (run.failure?.phase ?? run.phase) === 'rowPass';
  const passes = run.openLanes + (inPass ? 1 : 0);
  const open = passes === 0 ? 0 : (run.loop.batch?.rows ?? 1) + (passes - 1) * (run.loop.batchSize ?? 1);
  return {
    step: run.step,
    rows: Math.max(0, rows - open - (run.locals.value.gathered?.length ?? 0)),
    totalRows: count,
    bytes: stream && Math.round(stream.bytes + share),
    totalBytes: stream?.totalBytes ?? null,
  };
}

function showFiles(machine: Machine): FileView[] {
  return [
    ...allWholeFiles(machine).map((file) => wholeFileView(machine, file)),
    ...allFiles(machine).map((file) => fileView(machine, file)),
  ];
}

/** A value can turn out to be a secret after it was taken, so this is judged each time. */
function showable({ secrets }: Machine, fields: ShortValue[]): ShortValue[] {
  return fields.filter((field) => field.every((text) => isShowable(secrets.masker, text)));
}

function showLabels(machine: Machine): Record<string, string> {
  return Object.fromEntries(showable(machine, Object.entries(machine.core.labels ?? {})));
}

export function showInstance(machine: Machine, start: Start | null): InstanceView {
  const { core, ports } = machine;
  const { masker } = machine.secrets;
  const children = [...machine.children.list(null, SHOWN), ...machine.pastChildren.list(null, SHOWN)];
  return {
    id: ports.instance,
    workflow: core.workflow,
    version: core.version,
    status: statusOf(core),
    trigger: core.trigger,
    startKey: core.startKey && masker.text(core.startKey),
    parent: core.parent?.instance ?? null,
    rerunOf: start?.rerunOf ?? null,
    created: iso(core.created),
    updated: iso(core.updated),
    finished: core.finished === null ? null : iso(core.finished),
    payload: masker.json(start?.payload ?? null),
    data: masker.json(machine.data.value),
    labels: showLabels(machine),
    keys: showKeys(machine, null, SHOWN).items,
    keyCount: core.counts.keys,
    timers: showTimers(machine),
    children: children.slice(0, SHOWN).map(({ instance, workflow }) => ({ instance, workflow: masker.text(workflow) })),
    files: showFiles(machine),
    progress: showProgress(machine),
    path: machine.path.view(),
    timeSpent: showTime(machine),
    warnings: [...core.warnings],
    error: core.error,
  };
}

export function summarise(machine: Machine, fields: ShortValue[]): Summary {
  const { workflow, version, revision, trigger, startKey, created, updated, finished, error, warnings } = machine.core;
  const brief = ({ code, message, step }: JsonObject): Summary['error'] => ({
    code: String(code),
    message: String(message),
    step: typeof step === 'string' ? step : null,
  });
  return {
    id: machine.ports.instance,
    revision,
    workflow,
    version,
    beganIn: machine.core.beganIn,
    status: statusOf(machine.core),
    finished,
    trigger,
    startKey: startKey && machine.secrets.masker.text(startKey),
    created,
    updated,
    error: error && brief(error),
    failures: machine.core.failures ?? { count: 0, times: [] },
    warnings: [...warnings],
    labels: showLabels(machine),
    fields: showable(machine, fields),
    lostFiles: machine.core.lostFiles,
    files: showFiles(machine),
  };
}
