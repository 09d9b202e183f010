// A step's `stream`. The host copies the file once and hands its rows over in portions. The run keeps a portion's cursor
// and how many of its rows it has taken, so after a crash it asks for that portion again and goes on at the same row.

import { columnsRead } from '../../language/definition/reads.ts';
import type { Definition, Step, StreamDefinition } from '../../language/definition/schema.ts';
import { type Json, toText } from '../../language/json/json.ts';
import { compileMessage, type MessageTemplate } from '../../language/messages/fields.ts';
import { buildRequest, requestFields } from '../../language/messages/request.ts';
import { compileChoice, FILE_TYPES, TOTALS_ROWS } from '../../language/template/choices.ts';
import { compileNumber, compileOptionalNumber, WHOLE } from '../../language/template/ranges.ts';
import { compileTemplate, compileText, type Scope } from '../../language/template/template.ts';
import type { HttpReply, OpenedStream, Portion, StreamSettings, Unreachable } from '../effects.ts';
import { compileExchange } from '../exchange/exchange.ts';
import { labelOf, noteSecrets, readyToSend } from '../exchange/request.ts';
import { retryOrFail } from '../exchange/retry.ts';
import { awaitEffect } from '../scheduling/waiting.ts';
import type { Machine } from '../state/machine.ts';
import type { Loop, Run, Stream } from '../state/state.ts';
import { partOf } from '../steps/fill.ts';
import type { Operation } from '../steps/operation.ts';
import type { RunContext } from '../steps/run-context.ts';
import { dropCopy, NEEDS_ROWS, newLoop, type RowSource } from './loop.ts';

function compileSettings(
  definition: Definition,
  step: Step,
  stream: StreamDefinition,
): MessageTemplate<StreamSettings> {
  const { url, headers, auth } = stream;
  const columns = columnsRead(definition, step);
  const titles = (stream.decimalComma ?? []).map((title) => compileText(title));
  const fields = {
    ...requestFields(url === undefined ? { url: '' } : { url, headers, auth }),
    file: compileTemplate(url === undefined ? (stream.file ?? '') : ''),
    fileType: stream.fileType === undefined ? () => undefined : compileChoice('fileType', stream.fileType, FILE_TYPES),
    sheet: compileText(String(stream.sheet ?? '')),
    delimiter: compileText(stream.delimiter ?? ''),
    skipLines: compileNumber('skipLines', stream.skipLines ?? 0, WHOLE),
    headerIndex: compileOptionalNumber('headerIndex', stream.headerIndex, WHOLE),
    encoding: stream.encoding === undefined ? () => undefined : compileText(stream.encoding),
    decimalComma: (scope: Scope) => titles.map((title) => title(scope)),
    totalsRow:
      stream.totalsRow === undefined ? () => undefined : compileChoice('totalsRow', stream.totalsRow, TOTALS_ROWS),
  };
  return compileMessage(
    fields,
    ({ file, fileType, sheet, delimiter, skipLines, headerIndex, encoding, decimalComma, totalsRow, ...request }) => ({
      from: url === undefined ? { file: toText(file) } : { request: buildRequest(request) },
      fileType,
      sheet: sheet || undefined,
      delimiter: delimiter || undefined,
      skipLines,
      headerIndex,
      includeEmpty: stream.includeEmpty === true,
      encoding,
      decimalComma,
      totalsRow,
      ...columns,
    }),
  );
}

function newCopy({ machine, run }: RunContext): void {
  dropCopy(machine, run);
  run.copy = machine.newId();
  machine.core.copies.push(run.copy);
}

function compileOpen(stream: StreamDefinition, template: MessageTemplate<StreamSettings>): RowSource['open'] {
  return compileExchange<StreamSettings, OpenedStream | { progress: Json } | HttpReply | Unreachable>({
    part: partOf('the stream', stream),
    definition: { retry: stream.retry },
    template,
    label: ({ from }, machine) => ('request' in from ? labelOf(from.request, machine) : 'Reading a stored file'),
    // The file may have been mended since the last attempt, so it is fetched anew.
    retrying: newCopy,

    skipped({ run }) {
      run.loop = newLoop();
    },

    began(context, { from }) {
      newCopy(context);
      if ('request' in from) noteSecrets(context.machine, from.request);
      context.note('file_requested', 'Opening the file.', from);
    },

    effect({ machine, run }, settings, _id, progress) {
      const from =
        'request' in settings.from ? { request: readyToSend(machine, run, settings.from.request) } : settings.from;
      return {
        type: 'open',
        stream: { ...settings, from },
        copy: run.copy ?? 0,
        progress,
        depth: machine.calls.get(run.call).depth + 1,
      };
    },

    resume(context, outcome) {
      const { machine, run } = context;
      if ('progress' in outcome) return context.nextSlice(outcome.progress);
      if (!('source' in outcome)) {
        const flow = retryOrFail(machine, run, outcome, 'stream_failed', '', ' Going on with no rows.');
        if (flow === 'next') run.loop = newLoop();
        return flow;
      }
      const { source, cursor, titles, totalBytes } = outcome;
      for (const note of outcome.notes) machine.log.note('file_adapted', run, note);
      const position: Stream = { source, cursor, taken: 0, ahead: null, bytes: 0, totalBytes };
      if (outcome.secrets) position.secrets = outcome.opaque ? 'unlisted' : 'inherited';
      if (outcome.values) position.values = true;
      machine.spend(outcome.unpacked ?? 0);
      run.loop = newLoop({ count: null, titles, stream: position });
      return 'next';
    },
  });
}

/** A portion keeps about this much of its file in memory, unless it is the whole of a small one. */
const HELD_BYTES = 2 * 1024 * 1024;
const BYTES_IN_HAND = 8 * HELD_BYTES;

/** Each of a thousand open rows may stream a file of its own. A portion that is let go is read again when it is needed. */
function makeRoom(portions: Machine['portions']): void {
  let bytes = 0;
  for (const [id, portion] of [...portions].reverse()) {
    // Cells take several times the memory of their text.
    bytes += portion.next === null ? Math.min(8 * portion.bytes, HELD_BYTES) : HELD_BYTES;
    if (bytes > BYTES_IN_HAND) portions.delete(id);
  }
}

const refill: Operation<Portion, RunContext> = {
  start: ({ machine, run }) => awaitEffect(machine, run),
  effect({ run }) {
    const { source, cursor } = (run.loop as Loop).stream as Stream;
    return { type: 'rows', source, cursor };
  },
  putsOff({ run }) {
    const { stream, gathering } = run.loop as Loop & { stream: Stream };
    stream.broken = stream.ahead !== null;
    if (stream.broken || !gathering || !run.locals.value.gathered) return stream.broken;
    gathering.cut = true;
    return true;
  },
  resume({ machine, run }, portion) {
    makeRoom(machine.portions);
    machine.portions.set(run.id, portion);
    return 'next';
  },
};

function readAhead(machine: Machine, run: Run, stream: Stream): Json[] | null | typeof NEEDS_ROWS {
  if (stream.cursor === null) return null;
  const portion = machine.portions.get(run.id);
  if (!portion) return NEEDS_ROWS;
  const row = portion.rows[stream.taken];
  if (row) {
    stream.aheadLine = portion.lines?.[stream.taken];
    stream.taken++;
    if (stream.secrets && (stream.secrets === 'unlisted' || machine.secrets.incomplete)) machine.secrets.addTexts(row);
    return row;
  }
  machine.portions.delete(run.id);
  stream.taken -= portion.rows.length;
  stream.cursor = portion.next;
  // Splitting a file into cells takes about a quarter as long as copying as much JSON.
  machine.spend((portion.bytes - stream.bytes + (portion.surveyed ?? 0)) / 4);
  for (const { event, message } of portion.notes ?? []) machine.log.note(event, run, message);
  stream.bytes = portion.bytes;
  const following = portion.rows.length > 0 ? portion.following?.() : undefined;
  if (following) machine.portions.set(run.id, following);
  return readAhead(machine, run, stream);
}

function takeCells(machine: Machine, run: Run, loop: Loop): Json[] | undefined | typeof NEEDS_ROWS {
  const { stream } = loop;
  if (!stream) return undefined;
  if (stream.broken && stream.ahead) {
    const row = stream.ahead;
    loop.line = stream.aheadLine;
    stream.ahead = null;
    stream.broken = false;
    return row;
  }
  for (;;) {
    const line = stream.aheadLine;
    const ahead = readAhead(machine, run, stream);
    if (ahead === NEEDS_ROWS) return NEEDS_ROWS;
    const row = stream.ahead;
    if (row) loop.line = line;
    stream.ahead = ahead;
    if (!ahead) loop.count = loop.rows + (row ? 1 : 0);
    if (row || !ahead) return row ?? undefined;
  }
}

function take(machine: Machine, run: Run, loop: Loop): Json | undefined | typeof NEEDS_ROWS {
  const cells = takeCells(machine, run, loop);
  return loop.stream?.values && Array.isArray(cells) ? cells[0] : cells;
}

export function compileStream(definition: Definition, step: Step, stream: StreamDefinition): RowSource {
  return { open: compileOpen(stream, compileSettings(definition, step, stream)), take, refill };
}
