// Turns the bytes of a request or an email into what the console shows of it.
import { isUtf8 } from 'node:buffer';
import type { IncomingMessage } from 'node:http';
import PostalMime from 'postal-mime';
import type { MockFile, MockMessage } from '../../api/mocks.ts';
import { PageSearch, readPage } from '../../language/formats/html.ts';
import { bodyValue, stringifyJson } from '../../language/json/json.ts';
import { bytes } from '../../language/units.ts';

export type Described = Omit<MockMessage, 'id' | 'time'>;
type Content = Pick<Described, 'text' | 'files'>;

const MOST_BYTES = 10 * 2 ** 20;
const TOO_LARGE: Content = { text: `This is over ${bytes(MOST_BYTES)}, which is too large to show.`, files: [] };

/** A person may have put a real credential in an example's set, and the vault never shows those again. */
const SECRET_HEADERS = /authorization|api-key|cookie/;

/** Reads to the end, so that the sender can finish. Gives null if there was too much to hold. */
async function readWhole(stream: AsyncIterable<Buffer>): Promise<Buffer | null> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size <= MOST_BYTES) chunks.push(chunk);
  }
  return size <= MOST_BYTES ? Buffer.concat(chunks) : null;
}

function fileOf(name: string, content: ArrayBuffer | Uint8Array): MockFile {
  const whole = Buffer.from(new Uint8Array(content));
  return { name, size: whole.length, text: isUtf8(whole) ? whole.toString() : null };
}

async function formIn(form: FormData): Promise<Content> {
  const lines: string[] = [];
  const files: MockFile[] = [];
  for (const [name, value] of form) {
    if (typeof value === 'string') lines.push(`${name}: ${value}`);
    else files.push(fileOf(value.name, await value.arrayBuffer()));
  }
  return { text: lines.join('\n'), files };
}

async function contentOf(body: Buffer, type: string): Promise<Content> {
  const form = await new Response(body, { headers: { 'content-type': type } }).formData().catch(() => null);
  if (form) return formIn(form);
  if (!isUtf8(body)) return { text: '', files: [fileOf('The body', body)] };
  const value = bodyValue(body.toString(), type);
  return { text: typeof value === 'string' ? value : stringifyJson(value, 2), files: [] };
}

export async function describeRequest(call: IncomingMessage): Promise<Omit<Described, 'status'>> {
  const body = await readWhole(call);
  return {
    title: `${call.method} ${call.url}`,
    headers: Object.entries(call.headers).map(([name, value]) => [
      name,
      SECRET_HEADERS.test(name) ? '(hidden)' : String(value),
    ]),
    ...(body ? await contentOf(body, call.headers['content-type'] ?? '') : TOO_LARGE),
  };
}

/** What a reader would see, and then where each link leads. HTML that is past the reader's limits stays as it is. */
function textOfHtml(html: string): string {
  try {
    const [page, search] = [readPage(html), new PageSearch()];
    const links = search.select(page, 'a[href]').map((link) => `${search.textOf(link)}: ${link.attribs.href}`);
    return `${search.textOf(page)}\n\n${links.join('\n')}`;
  } catch {
    return html;
  }
}

export async function describeEmail(stream: AsyncIterable<Buffer>, from: string, to: string[]): Promise<Described> {
  const raw = await readWhole(stream);
  const headers: Described['headers'] = [
    ['From', from],
    ['To', to.join(', ')],
  ];
  if (!raw) return { title: 'A large email', status: null, headers, ...TOO_LARGE };
  const { subject, text, html, attachments } = await PostalMime.parse(raw);
  return {
    title: subject || 'No subject',
    status: null,
    headers,
    text: (text ?? textOfHtml(html ?? '')).trim(),
    files: attachments.map(({ filename, content }) => fileOf(filename ?? 'No name', content as ArrayBuffer)),
  };
}
