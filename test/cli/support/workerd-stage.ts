// Plays test files on the real service: Durable Objects, D1 and R2 in workerd, and a real SMTP server.

import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { MOCK_HOSTS } from '../../../src/cli/mocks/services.ts';
import { shownBytes } from '../../../src/cli/testing/files.ts';
import { parseJson, stringifyJson } from '../../../src/language/json/json.ts';
import { Client } from '../../support/client.ts';
import { startServer } from '../../support/server.ts';
import { smtpMock } from '../../support/smtp.ts';
import { folderWith } from './command.ts';

async function serveMocks(outside) {
  const server = createServer(async (incoming, outgoing) => {
    const { url, body, ...request } = await json(incoming);
    const response = await outside
      .fetch(new Request(url, { ...request, body: body ? Buffer.from(body, 'base64') : null }))
      .catch(() => null);
    if (!response) return outgoing.destroy();
    outgoing
      .writeHead(response.status, Object.fromEntries(response.headers))
      .end(Buffer.from(await response.arrayBuffer()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

function serveMail(outside) {
  return smtpMock({
    disabledCommands: ['STARTTLS'],
    onAuth: ({ username }, _, done) => done(null, { user: username }),
    recipient(address) {
      const status = outside.recipient(address);
      return status === 250 ? 0 : status;
    },
    message({ from, recipients, subject, text, html, attachments, raw }) {
      outside.emails.push({
        from: from.address,
        to: recipients,
        subject,
        text: /^Content-Type: text\/plain/m.test(raw) ? text : null,
        html: html ?? null,
        attachments: attachments.map(({ filename, content }) => ({
          name: filename,
          text: shownBytes(Buffer.from(content)),
        })),
      });
    },
  });
}

/** `script` is `clocked-worker.js`, bundled with the Worker. */
export async function workerdStage(script: string, scene) {
  let now = 0;
  const [OUTSIDE, mail] = await Promise.all([serveMocks(scene.outside), serveMail(scene.outside)]);
  const server = await startServer({
    script,
    persist: folderWith(),
    vars: { OUTSIDE, ALLOWED_PRIVATE_HOSTS: `localhost,127.0.0.1,${MOCK_HOSTS}` },
  });
  onTestFinished(server.stop);
  const api = new Client(server.origin);

  async function advance(until: number, forReply = false) {
    now = await api.ok('POST', `${server.origin}/__stage`, { until, forReply });
  }

  async function call(path, { body, headers, query }) {
    const until = now + 30_000;
    let isWaiting = true;
    const answered = api.call('POST', `${path}?${new URLSearchParams(query)}`, body, { headers });
    const finished = answered.finally(() => {
      isWaiting = false;
    });
    while (isWaiting) await advance(until, true);
    const answer = await finished;
    await advance(now);
    return new Response(answer.text ? answer.bytes : null, answer);
  }

  async function operate(instance, action, version) {
    const { status, body } = await api.call('POST', `/instances/${instance}/${action}`, version && { version });
    await advance(now);
    return status === 200 ? undefined : status === 404 ? null : body.error.message;
  }

  async function read(path) {
    const { status, text } = await api.call('GET', path);
    return status === 404 ? null : parseJson(text);
  }

  await advance(scene.now);
  for (const { name, credentials, auth } of scene.credentials) {
    const moved = credentials.map((one) => (one.name === 'port' ? { ...one, value: String(mail.port) } : one));
    await api.ok('POST', '/credentials', { name, credentials: moved, auth });
  }

  return {
    // Publishing makes its own copy of the apps, which are built-in ones in all of these files.
    async publish(workflows) {
      for (const [id, definition] of workflows)
        await api.ok('POST', '/workflows', stringifyJson({ ...definition, id, apps: undefined }));
      for (const id of workflows.keys()) await api.ok('POST', `/workflows/${id}/publish`);
    },
    async republish(id, definition) {
      await api.ok('PUT', `/workflows/${id}`, stringifyJson(definition));
      return (await api.ok('POST', `/workflows/${id}/publish`)).version;
    },
    upload: async (name, bytes) => (await api.ok('POST', `/files?name=${name}`, bytes)).id,
    post: call,
    open: (path) => fetch(`${api.origin}/2022-02-14${path}`, { headers: { accept: 'text/html' } }),
    mail: (sent) => call('/inbox', sent),
    wait: (milliseconds) => advance(now + milliseconds),
    operate,
    follow: (link) => api.ok('POST', link, '', { key: null }),
    view: (instance) => read(`/instances/${instance}`),
    readFile: async (id) => (await api.call('GET', `/files/${id}`)).bytes,
    keystore: async (store) =>
      Object.fromEntries((await read(`/keystores/${store}`)).items.map(({ key, value }) => [key, value])),
    setKeystore: (store, key, value) =>
      api.ok('PUT', `/keystores/${store}/${encodeURIComponent(key)}`, stringifyJson({ value })),
  };
}
