// Multipart forms. Until a form's charset is known, its parts' headers are "raw" text, with one character for each byte.
import { parse as parseDisposition } from 'content-disposition';
import type { Intake, StoredBytes } from '../../admission/intake.ts';
import { byteOrderMark } from '../../language/encodings.ts';
import { Failure, invalidRequest } from '../../language/failure.ts';
import { collectFields } from '../../language/formats/fields.ts';
import { isObject, type Json, type JsonObject } from '../../language/json/json.ts';
import { LIMITS } from '../../language/limits.ts';
import { bodyText, charsetOf, decode } from '../../services/http/text.ts';
import { type Chunks, gather } from './body.ts';
import { CHARSET_FIELD, decodeInline, requireEncoding, requireText, unescapeBytes } from './form.ts';
import { type FormPiece, PartSplitter } from './form-parts.ts';

/** Both raw. `parameters` are those of its Content-Disposition. */
interface Head {
  parameters: Record<string, string | undefined>;
  headers: Map<string, string>;
}

interface Part extends Head {
  content: Uint8Array | StoredBytes;
}

function headOf(raw: string): Head {
  const lines = Array.from(raw.matchAll(/^([^:\r\n]+):([^\r\n]*)/gm), ([, name = '', value = '']) => ({ name, value }));
  // Not `trim`, which would take the byte 0xA0 for a space.
  const headers = new Map(lines.map(({ name, value }) => [name.trim().toLowerCase(), value.replace(/^[ \t]+/, '')]));
  const disposition = headers.get('content-disposition') ?? '';
  // Browsers write a quote as %22 and leave backslashes alone, while Go and older curl write it as \".
  const { parameters } = parseDisposition(disposition, { multipart: !disposition.includes('\\"'), extended: false });
  return { parameters, headers };
}

function isFile({ parameters }: Head): boolean {
  return parameters.filename !== undefined || parameters['filename*'] !== undefined;
}

function transferOf({ headers }: Head): string | undefined {
  return /^(?:base64|quoted-printable)/.exec(headers.get('content-transfer-encoding')?.toLowerCase() ?? '')?.[0];
}

function splitterFor(contentType: string): PartSplitter | null {
  const { boundary } = parseDisposition(contentType).parameters;
  return boundary ? new PartSplitter(boundary) : null;
}

export function notAForm(): Failure {
  return invalidRequest('The body is not valid multipart form data. Check the boundary in Content-Type.');
}

/** A file as a payload shows it. With no `intake` it is not stored, and nor is a file input that was left empty. */
export function fileValue(
  intake: Intake | undefined,
  filename: string,
  type: string,
  content: Part['content'],
): JsonObject {
  const size = 'upload' in content ? content.size : content.length;
  return {
    ...(intake && (filename !== '' || size > 0) && { id: intake.add(filename, type, content) }),
    filename,
    type: type.toLowerCase(),
    size,
    ...(!('upload' in content) && { base64: Buffer.from(content).toString('base64') }),
  };
}

/** A name or a file name: as `filename*`, as the encoded word that .NET sends, or plain and in the form's charset. */
function parameterOf({ parameters }: Head, key: 'name' | 'filename', encoding: string): string | undefined {
  const read = (bytes: Uint8Array, label?: string): string =>
    requireText(decodeInline(bytes, requireEncoding(label) ?? encoding), `The ${key} of a part`, 'Send it as UTF-8.');
  const [, charset, escaped] = /^([^']*)'[^']*'(.*)$/.exec(parameters[`${key}*`] ?? '') ?? [];
  if (escaped !== undefined) return read(unescapeBytes(escaped), charset);
  const plain = parameters[key];
  const [, wordCharset, base64] = /^=\?([\w-]+)\?b\?([a-z\d+/]*={0,2})\?=$/i.exec(plain ?? '') ?? [];
  if (base64 !== undefined) return read(Buffer.from(base64, 'base64'), wordCharset);
  return plain && read(Buffer.from(plain, 'latin1'));
}

function bytesOf(head: Head, content: Uint8Array, what: string): Uint8Array {
  const transfer = transferOf(head);
  if (!transfer) return content;
  const raw = Buffer.from(content).toString('latin1');
  if (transfer === 'quoted-printable') return unescapeBytes(raw.replaceAll(/=\r?\n/g, ''), /=([\da-f]{2})/gi);
  try {
    return Buffer.from(atob(raw), 'latin1');
  } catch {
    throw invalidRequest(`${what} is not the base64 that its Content-Transfer-Encoding promises.`);
  }
}

function fieldOf(part: Part, formEncoding: string, intake?: Intake): [string, Json] {
  const name = parameterOf(part, 'name', formEncoding);
  if (name === undefined) throw invalidRequest('A part of the form has no "name" in its Content-Disposition.');
  const what = `The field "${name.slice(0, 80)}"`;
  const bytes = 'upload' in part.content ? part.content : bytesOf(part, part.content, what);
  const type = part.headers.get('content-type')?.trim() ?? '';
  const filename = parameterOf(part, 'filename', formEncoding);
  if (filename !== undefined || 'upload' in bytes) return [name, fileValue(intake, filename ?? '', type, bytes)];
  requireEncoding(charsetOf(type));
  // With no type it is what somebody typed, and XML that was pasted there no longer has the encoding that it names.
  const text = type || byteOrderMark(bytes) ? bodyText(bytes, type, formEncoding) : decode(bytes, formEncoding);
  const remedy = "Send it as UTF-8, name its charset in the part's Content-Type, or give it a filename.";
  return [name, requireText(text, what, remedy)];
}

function fieldsOf(parts: Part[], contentType: string, undeclared = 'utf-8', intake?: Intake): [string, Json][] {
  const content = parts.find(({ parameters }) => parameters.name === CHARSET_FIELD)?.content;
  const inField = content instanceof Uint8Array && Buffer.from(content).toString('latin1');
  const encoding = requireEncoding(inField || charsetOf(contentType)) ?? undeclared;
  return parts.map((part) => fieldOf(part, encoding, intake));
}

/** The fields of a form, or null if the body is none. */
export function parseMultipartForm(
  bytes: Uint8Array,
  contentType: string,
  undeclared?: string,
  intake?: Intake,
): JsonObject | null {
  const splitter = splitterFor(contentType);
  const parts: { head: string; chunks: Uint8Array[] }[] = [];
  for (const piece of splitter ? [...splitter.write(bytes), ...splitter.write()] : []) {
    if (typeof piece === 'string') parts.push({ head: piece, chunks: [] });
    else parts.at(-1)?.chunks.push(piece);
  }
  if (!splitter?.closed) return null;
  const whole = parts.map(({ head, chunks }) => ({ ...headOf(head), content: Buffer.concat(chunks) }));
  return collectFields(fieldsOf(whole, contentType, undeclared, intake));
}

async function* piecesOf(chunks: Chunks, splitter: PartSplitter | null): AsyncGenerator<FormPiece> {
  if (!splitter) throw notAForm();
  for await (const chunk of chunks) yield* splitter.write(chunk);
  yield* splitter.write();
  if (!splitter.closed) throw notAForm();
}

/** Each part's content must be read to its end before the next part is asked for. */
async function* partsOf(pieces: AsyncGenerator<FormPiece>): AsyncGenerator<{ raw: string; content: Chunks }> {
  let next = await pieces.next();
  async function* content(): Chunks {
    for (next = await pieces.next(); next.value instanceof Uint8Array; next = await pieces.next()) yield next.value;
  }
  while (!next.done) yield { raw: String(next.value), content: content() };
}

/** The same for a form of over 1 MiB. Files keep their `base64`, in order, while the payload stays within that. */
export async function readLargeForm(
  chunks: Chunks,
  contentType: string,
  undeclared: string | undefined,
  intake: Intake,
): Promise<JsonObject> {
  const parts: Part[] = [];
  const room = { fields: LIMITS.bodyBytes, files: LIMITS.bodyBytes };
  for await (const { raw, content } of partsOf(piecesOf(chunks, splitterFor(contentType)))) {
    const head = headOf(raw);
    const kind = isFile(head) && !transferOf(head) ? 'files' : 'fields';
    room.fields -= raw.length + 1;
    const bytes = await gather(content, room[kind]);
    if (room.fields < 0 || (kind === 'fields' && !(bytes instanceof Uint8Array))) {
      const remedy = 'Send large content as a file: a part with a filename, and no Content-Transfer-Encoding.';
      throw new Failure('too_large', `The form's fields are over the limit of 1 MiB. ${remedy}`);
    }
    if (bytes instanceof Uint8Array) room[kind] -= bytes.length;
    parts.push({ ...head, content: bytes instanceof Uint8Array ? bytes : await intake.store(bytes) });
  }
  const fields = fieldsOf(parts, contentType, undeclared, intake);
  for (const [, file] of fields) {
    if (!isObject(file) || typeof file.base64 !== 'string') continue;
    if (file.base64.length <= room.fields) room.fields -= file.base64.length;
    else delete file.base64;
  }
  return collectFields(fields);
}

/** The text of a form, and the names of its files, whose bytes are passed over. If it breaks off, what came before. */
export async function skimForm(chunks: Chunks, contentType: string): Promise<JsonObject> {
  const parts: Part[] = [];
  let room: number = LIMITS.bodyBytes;
  try {
    for await (const { raw, content } of partsOf(piecesOf(chunks, splitterFor(contentType)))) {
      const head = headOf(raw);
      room -= raw.length + 1;
      if (room < 0) break;
      if (isFile(head)) {
        parts.push({ ...head, content: new Uint8Array() });
        while (!(await content.next()).done);
        continue;
      }
      const bytes = await gather(content, room);
      if (!(bytes instanceof Uint8Array)) break;
      room -= bytes.length;
      parts.push({ ...head, content: bytes });
    }
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
  }
  return collectFields(fieldsOf(parts, contentType));
}
