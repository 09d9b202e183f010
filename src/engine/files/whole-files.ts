// The files that an instance receives with a call, or saves from a reply. It keeps only their names and sizes.

import { Failure } from '../../language/failure.ts';
import { LIMITS } from '../../language/limits.ts';
import { iso } from '../../language/time/iso.ts';
import type { Message } from '../effects.ts';
import type { Machine } from '../state/machine.ts';
import type { WholeFile } from '../state/state.ts';
import type { FileView, ReceivedFile, WholeManifest } from '../views.ts';
import { writtenFileId } from './file-ids.ts';

export function allWholeFiles({ core, wholeFiles }: Machine): WholeFile[] {
  return core.wholeFiles ? wholeFiles.list(null, LIMITS.files) : [];
}

export function lacksRoomFor({ core }: Machine, count: number): Failure | null {
  if ((core.wholeFiles ?? 0) + count <= LIMITS.files) return null;
  const message = `An instance may receive and save ${LIMITS.files} files at most. Give each to a child workflow.`;
  return new Failure('limit_exceeded', message);
}

export function addWholeFile(machine: Machine, file: Omit<WholeFile, 'created'>): void {
  machine.wholeFiles.add(file.id, { ...file, created: machine.ports.now() });
  machine.core.wholeFiles = (machine.core.wholeFiles ?? 0) + 1;
}

export function takeReceived(machine: Machine, files: ReceivedFile[] = []): void {
  for (const file of files) addWholeFile(machine, { ...file, id: machine.newId() });
}

/** `file` is the id of an upload, or the number of a saved file. */
function findWholeFile(machine: Machine, file: number | string): WholeFile | undefined {
  if (typeof file === 'string') return allWholeFiles(machine).find(({ upload }) => upload === file);
  const found = machine.core.wholeFiles ? machine.wholeFiles.find(file) : undefined;
  return found?.upload ? undefined : found;
}

export function removalOf({ id, upload }: WholeFile): Message & { type: 'dropUpload' | 'dropSource' } {
  return upload ? { type: 'dropUpload', upload } : { type: 'dropSource', copy: id };
}

export function deleteWholeFile(machine: Machine, file: number | string): boolean {
  const found = findWholeFile(machine, file);
  if (!found) return false;
  machine.wholeFiles.delete(found.id);
  machine.core.wholeFiles = (machine.core.wholeFiles ?? 1) - 1;
  machine.outbox.post(removalOf(found));
  return true;
}

export function wholeFileView(machine: Machine, { id, upload, name, size, created }: WholeFile): FileView {
  return {
    id: upload ?? writtenFileId(machine.ports.instance, id),
    name: machine.secrets.masker.text(name),
    size,
    lines: null,
    rows: null,
    created: iso(created),
  };
}

export function wholeManifestOf(machine: Machine, file: number | string): WholeManifest | null {
  const found = findWholeFile(machine, file);
  if (!found) return null;
  const { name, type, sealed, sensitive = false } = found;
  const secrecy = { secrets: machine.secrets.all(), opaque: sensitive || (sealed && machine.secrets.incomplete) };
  return { ...wholeFileView(machine, found), destination: name, type, sealed, ...secrecy };
}
