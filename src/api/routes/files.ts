import { z } from 'zod';
import { parseWrittenFileId } from '../../engine/files/file-ids.ts';
import { invalidRequest, notFound } from '../../language/failure.ts';
import { iso } from '../../language/time/iso.ts';
import type { Env } from '../../platform/env.ts';
import { type Arriving, declaredLength } from '../../services/files/bucket.ts';
import { findFile } from '../../services/files/find.ts';
import { openLink } from '../../services/files/links.ts';
import { deleteUpload, findUpload, isUploadId, storageFault, storeUpload } from '../../services/files/uploads.ts';
import { codingsOf } from '../../services/http/packing.ts';
import { charsetOf } from '../../services/http/text.ts';
import { index } from '../../services/index/index.ts';
import { askInstance } from '../../services/instances/client.ts';
import { serveFile } from '../http/file-download.ts';
import { pageOf, pageQuery, pagingOf, toPage } from '../http/paging.ts';
import { type Route, route } from '../http/route.ts';
import { type FileItem, fileItem } from '../shapes.ts';

export const binary = z.string().meta({ format: 'binary' });

export const fileName = z
  .string()
  .max(255)
  .regex(/^\P{Cc}*$/u, 'must not hold control characters');

/** The bytes of a file, or of one part of it. */
export function contentOf(request: Request): Arriving {
  if (request.headers.get('content-type')?.toLowerCase().startsWith('multipart/form-data')) {
    throw invalidRequest(
      'Send the file itself as the body, not a form: with curl, --data-binary @FILE in place of -F.',
    );
  }
  if (codingsOf(request.headers).length > 0) {
    throw invalidRequest('A file is stored as it is sent. Unpack it, and send it with no Content-Encoding.');
  }
  return { body: request.body ?? new Blob([]).stream(), length: declaredLength(request.headers) };
}

async function upload(env: Env, request: Request, name: string): Promise<FileItem> {
  const { id, size } = await storeUpload(env, contentOf(request), {
    name,
    charset: charsetOf(request.headers.get('content-type')),
  });
  const created = env.clock.now();
  try {
    await index.putUpload(env, { id, name, size, created });
  } catch (error) {
    // Nobody has its id, and no list would show it.
    await deleteUpload(env, id);
    throw error;
  }
  return { id, name, size, created: iso(created), instance: null, workflow: null };
}

/** Whether there was such a file. A deletion that broke off half-way is finished by the next. */
async function remove(env: Env, id: string): Promise<boolean> {
  const written = parseWrittenFileId(id);
  let found = false;
  if (written) {
    found = (await askInstance(env, written.instance, 'deleteFile', written.file)) ?? false;
  } else if (isUploadId(id)) {
    const upload = await findUpload(env, id);
    if (upload?.instance) await askInstance(env, upload.instance, 'deleteFile', id);
    found = upload !== null;
    await deleteUpload(env, id);
  }
  return (await index.removeFile(env, id)) || found;
}

export const fileRoutes: Route[] = [
  route(
    {
      method: 'post',
      path: '/files',
      summary: 'Upload a file',
      description:
        'The body is the file itself. A `charset` in its content type is used when it is read. Most zones take 100 MB in one request: for more, use /uploads.',
      access: 'admin',
      query: z.object({ name: fileName.default('upload') }),
      rawBody: { 'application/octet-stream': binary },
      status: 201,
      response: fileItem,
      errors: ['too_large'],
    },
    ({ env, request, query }) => upload(env, request, query.name).catch(storageFault),
  ),
  route(
    {
      method: 'get',
      path: '/files',
      summary: 'List files, newest first',
      access: 'read',
      query: pageQuery.extend({
        instance: z.string().optional().describe('Only the files that this instance received, saved or wrote.'),
      }),
      response: pageOf(fileItem),
    },
    async ({ env, query }) => {
      const rows = await index.listFiles(env, { ...pagingOf(query), instance: query.instance });
      const { items, cursor } = toPage(rows, query.limit, ({ created, id }) => [created, id]);
      return { items: items.map((file) => ({ ...file, created: iso(file.created) })), cursor };
    },
  ),
  route(
    {
      method: 'get',
      path: '/files/{id}',
      summary: 'Download a file',
      description: 'A `Range` header with one range gets 206 and those bytes.',
      access: 'read',
      response: binary,
      contentType: 'application/octet-stream',
      errors: ['invalid_range'],
    },
    async ({ env, request, params: { id }, caller }) => {
      const file = await findFile(env, id).catch(storageFault);
      if (!file) throw notFound('such file');
      return serveFile(env, caller.role === 'admin' ? file : file.masked(), request);
    },
  ),
  route(
    {
      method: 'get',
      path: '/links/{token}',
      summary: 'Download a file by a link that a workflow made',
      description: 'A `Range` header with one range gets 206 and those bytes.',
      access: 'public',
      link: true,
      response: binary,
      contentType: 'application/octet-stream',
      errors: ['link_expired', 'invalid_range'],
    },
    async ({ env, request, params }) => {
      const id = openLink(env, params.token);
      const file = id && (await findFile(env, id).catch(storageFault));
      if (!file) throw notFound('file behind this link. It has been deleted, or the link is not whole');
      return serveFile(env, file, request);
    },
  ),
  route(
    {
      method: 'delete',
      path: '/files/{id}',
      summary: 'Delete a file',
      audit: { action: 'file.delete' },
      description:
        "A stream that has begun to read it can finish. An instance's file must wait until that has finished.",
      access: 'admin',
      status: 204,
      errors: ['file_in_use'],
    },
    async ({ env, params }) => {
      if (!(await remove(env, params.id).catch(storageFault))) throw notFound('such file');
    },
  ),
];
