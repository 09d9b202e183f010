// The files that an instance writes. Lines are stored with the commit of the row that wrote them, so none is lost or
// doubled, and move to R2 a segment at a time. Header and footer stay apart, so the file is whole at every moment.

import { Failure } from '../../language/failure.ts';
import { LIMITS } from '../../language/limits.ts';
import { checkFileName } from '../../language/messages/files.ts';
import type { Lines } from '../../language/messages/line.ts';
import { iso } from '../../language/time/iso.ts';
import type { Message } from '../effects.ts';
import type { Machine } from '../state/machine.ts';
import type { Letter, WrittenFile } from '../state/state.ts';
import { utf8Length } from '../storage/size.ts';
import type { FileExtent, FileManifest, FileView } from '../views.ts';
import { writtenFileId } from './file-ids.ts';

const SEGMENT_BYTES = 2 * 1024 * 1024;
/** Lines join the last chunk while it is this small, so that rows with a commit each do not get a record each. */
const SMALL_CHUNK = 4 * 1024;
/** Steps pause while this much awaits R2, so that an outage can't pile a whole file up in the instance. */
export const BACKLOG_BYTES = 4 * SEGMENT_BYTES;

type SegmentLetter = Extract<Letter['message'], { type: 'segment' }>;

export function allFiles(machine: Machine): WrittenFile[] {
  return machine.core.counts.files === 0 ? [] : machine.files.list();
}

function fileAt(machine: Machine, destination: string): WrittenFile {
  const existing = machine.files.find(destination);
  if (existing) return existing;
  checkFileName(destination, 'A destination');
  if (machine.core.counts.files === LIMITS.files) {
    throw new Failure('limit_exceeded', `An instance may write ${LIMITS.files} files at most.`);
  }
  machine.core.counts.files++;
  return machine.files.add({
    id: machine.newId(),
    destination,
    created: machine.ports.now(),
    header: null,
    footer: null,
    rows: 0,
    bytes: 0,
    segments: [],
    chunks: { first: 0, open: 0, next: 0, openBytes: 0 },
  });
}

function addLines(machine: Machine, file: WrittenFile, { text, rows }: Lines): void {
  if (text === '') return;
  const bytes = utf8Length(text);
  if (file.bytes + bytes > LIMITS.fileBytes) {
    throw new Failure('limit_exceeded', `The file "${file.destination}" would be over 1 GiB.`);
  }
  machine.spend(bytes);
  file.bytes += bytes;
  file.chunks.openBytes += bytes;
  file.rows += rows;
  const lines = machine.lines.get(file.destination);
  if (lines) lines.push(text);
  else machine.lines.set(file.destination, [text]);
}

/** A header or a footer replaces the one that the file has. */
export type FileLines = Partial<Record<'header' | 'line' | 'footer', Lines>>;

export function writeLines(
  machine: Machine,
  destination: string,
  { header, line, footer }: FileLines,
): { id: string; lines: number } {
  const file = fileAt(machine, destination);
  if (line) addLines(machine, file, line);
  file.header = header ?? file.header;
  file.footer = footer ?? file.footer;
  return { id: writtenFileId(machine.ports.instance, file.id), lines: linesIn(file) };
}

function linesIn({ header, rows, footer }: WrittenFile): number {
  return rows + (header?.rows ?? 0) + (footer?.rows ?? 0);
}

function chunkKey(file: WrittenFile, chunk: number): string {
  return `chunk/${file.id}/${chunk}`;
}

function readChunks(machine: Machine, file: WrittenFile, upTo: number): string {
  let text = '';
  for (let chunk = file.chunks.first; chunk < upTo; chunk++) {
    text += JSON.parse(machine.records.get(chunkKey(file, chunk)) ?? '') as string;
  }
  return text;
}

function dropChunks(machine: Machine, file: WrittenFile, upTo: number): void {
  while (file.chunks.first < upTo) machine.records.delete(chunkKey(file, file.chunks.first++));
}

export function flushLines(machine: Machine): void {
  for (const [destination, lines] of machine.lines) {
    const file = machine.files.get(destination);
    const { chunks } = file;
    const last = chunks.next > chunks.open ? machine.records.get(chunkKey(file, chunks.next - 1)) : undefined;
    if (last !== undefined && last.length < SMALL_CHUNK) {
      lines.unshift(JSON.parse(last) as string);
      chunks.next--;
    }
    machine.records.put(chunkKey(file, chunks.next++), JSON.stringify(lines.join('')));
    if (chunks.openBytes < SEGMENT_BYTES) continue;
    machine.outbox.post({ type: 'segment', destination, file: file.id, upTo: chunks.next, bytes: chunks.openBytes });
    machine.core.outbox.segmentBytes += chunks.openBytes;
    chunks.open = chunks.next;
    chunks.openBytes = 0;
  }
  machine.lines.clear();
}

export function segmentOf(machine: Machine, letter: SegmentLetter): Message {
  const file = machine.files.get(letter.destination);
  const text = readChunks(machine, file, letter.upTo);
  return { type: 'segment', file: file.id, index: file.segments.length, text, sealed: machine.secrets.any };
}

/** Whether the letter's file has been deleted, and perhaps begun again, since it was posted. */
export function isOrphan(machine: Machine, letter: SegmentLetter): boolean {
  return machine.files.find(letter.destination)?.id !== letter.file;
}

export function segmentStored(machine: Machine, letter: SegmentLetter): void {
  machine.core.outbox.segmentBytes -= letter.bytes;
  if (isOrphan(machine, letter)) return;
  const file = machine.files.get(letter.destination);
  dropChunks(machine, file, letter.upTo);
  file.segments.push(letter.bytes);
}

export function deleteFile(machine: Machine, id: number): boolean {
  const file = allFiles(machine).find((candidate) => candidate.id === id);
  if (!file) return false;
  dropChunks(machine, file, file.chunks.next);
  machine.files.delete(file);
  machine.lines.delete(file.destination);
  machine.core.counts.files--;
  machine.outbox.post({ type: 'dropFile', file: id });
  return true;
}

export function fileView(machine: Machine, file: WrittenFile): FileView {
  const { header, footer } = file;
  return {
    id: writtenFileId(machine.ports.instance, file.id),
    name: machine.secrets.masker.text(file.destination),
    size: file.bytes + utf8Length((header?.text ?? '') + (footer?.text ?? '')),
    lines: linesIn(file),
    rows: file.rows,
    created: iso(file.created),
  };
}

function extentOf({ header, bytes, footer }: WrittenFile): FileExtent {
  return [utf8Length(header?.text ?? ''), bytes, utf8Length(footer?.text ?? '')];
}

/** How far a file has got, if this instance writes it. */
export function ownExtent(machine: Machine, id: string): FileExtent | undefined {
  const file = allFiles(machine).find((own) => writtenFileId(machine.ports.instance, own.id) === id);
  return file && extentOf(file);
}

export function manifestOf(machine: Machine, id: number): FileManifest | null {
  const file = allFiles(machine).find((candidate) => candidate.id === id);
  if (!file) return null;
  const tail = readChunks(machine, file, file.chunks.next) + (file.footer?.text ?? '');
  const { destination, header, segments } = file;
  const secrecy = { secrets: machine.secrets.all(), opaque: machine.secrets.incomplete };
  return {
    ...fileView(machine, file),
    destination,
    head: header?.text ?? '',
    segments: [...segments],
    tail,
    extent: extentOf(file),
    ...secrecy,
  };
}
