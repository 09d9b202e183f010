import { expect, test } from 'vitest';
import { Api } from '../../../src/cli/api.ts';
import { loadExamples } from '../../../src/cli/local/examples.ts';
import { State } from '../../../src/cli/local/state.ts';
import { step } from '../../support/build.ts';
import { apiInMemory } from '../../support/memory-api.ts';
import { folderWith } from '../support/command.ts';
import released from './chat-alert-0.1.0.json' with { type: 'json' };

/** A server whose state folder has these files. */
function serverWith(files) {
  const { api } = apiInMemory();
  const state = new State(folderWith(files));
  state.create();
  const send = async (method, path, { body, headers } = {}) =>
    api.call(method, path, body instanceof Blob ? new Uint8Array(await body.arrayBuffer()) : body, { headers });
  return { api, load: () => loadExamples(Object.assign(new Api(api.origin, ''), { send }), state) };
}

async function publish(api, definition) {
  await api.ok('POST', '/workflows', definition);
  await api.ok('POST', `/workflows/${definition.id}/publish`);
}

const madeByRelease = () => serverWith({ 'data/.examples-loaded': '' });

test("0.1.0's unedited example moves to the mocks, later examples are added, and the user's work stays", async () => {
  const { api, load } = madeByRelease();
  await publish(api, released);
  await api.draft(step('mine'), { id: 'invoice' });
  await load();
  expect(await api.get('/workflows/chat-alert')).toMatchObject({
    version: 2,
    draft: { store: { chatUrl: 'https://chat.stepwell-mock.internal/chat' } },
  });
  expect(await api.get('/workflows/invoice')).toMatchObject({ version: null, draft: { steps: [{ id: 'mine' }] } });
  const ids = async () => (await api.all('/workflows')).map(({ id }) => id).sort();
  expect(await ids()).toEqual(['chat-alert', 'feed-digest', 'invoice', 'invoice-inbox', 'order-webhook']);

  await api.ok('DELETE', '/workflows/feed-digest?confirm=Feed digest');
  await load();
  expect(await ids()).not.toContain('feed-digest');
});

test("0.1.0's example is left alone if it was edited, and stays paused if it was paused", async () => {
  const edited = madeByRelease();
  const store = { chatUrl: 'http://127.0.0.1:9090/my-chat' };
  await publish(edited.api, { ...released, store });
  await edited.load();
  expect(await edited.api.get('/workflows/chat-alert')).toMatchObject({ version: 1, draft: { store } });

  const paused = madeByRelease();
  await publish(paused.api, released);
  await paused.api.ok('POST', '/workflows/chat-alert/versions/1/pause');
  await paused.load();
  expect(await paused.api.get('/workflows/chat-alert')).toMatchObject({
    status: 'paused',
    latestVersion: 1,
    draft: { store: { chatUrl: expect.stringContaining('stepwell-mock') } },
  });
});

test('an example whose inbox the user has taken stays a draft, and does not stop the start', async () => {
  const { api, load } = madeByRelease();
  await api.publish(step('mine'), { inbox: { address: 'invoices@example.com' } });
  await load();
  expect(await api.get('/workflows/invoice-inbox')).toMatchObject({ status: 'draft' });
});

test('a first start that was killed half-way is finished by the next', async () => {
  const { api, load } = serverWith({});
  await api.draft(step('a'), { id: 'hello' });
  await api.publish(step('a'), { id: 'chat-alert' });
  await load();
  const unpublished = (await api.all('/workflows')).filter(({ version }) => version !== 1);
  expect(unpublished.map(({ id }) => id)).toEqual(['nightly-check']);
});
