import { expect, onTestFinished, test, vi } from 'vitest';
import { OBJECTS } from '../../../src/host/objects.ts';
import { step } from '../../support/build.ts';
import { refusal } from '../../support/client.ts';
import { apiInMemory } from '../../support/memory-api.ts';

const PATH = '/keystores/counts/sent';
const REFUSED = [412, 'precondition_failed'];
const ifMatch = (etag) => ({ headers: { 'if-match': etag } });
const ifNew = { headers: { 'if-none-match': '*' } };

test('an entry has one etag in every answer, and a new one after any change, even in the same moment', async () => {
  const { api } = apiInMemory();
  const put = await api.call('PUT', PATH, { value: 1 });
  const read = await api.call('GET', PATH);
  const [listed] = await api.all('/keystores/counts');
  const { etag } = put.body;
  expect([put.headers.get('etag'), read.headers.get('etag'), read.body.etag, listed.etag]).toEqual(Array(4).fill(etag));
  const expiring = await api.ok('PUT', PATH, { value: 1, expiresIn: 60 }, ifMatch(`W/${etag}`));
  const changed = await api.ok('PUT', PATH, { value: 2, expiresIn: 60 }, ifMatch(expiring.etag));
  expect(new Set([etag, expiring.etag, changed.etag]).size).toBe(3);
});

test("If-Match keeps a workflow's change from being overwritten or deleted, and a gone entry from coming back", async () => {
  const { api } = apiInMemory();
  const { etag } = await api.ok('PUT', PATH, { value: 1 });
  await api.run(step('a', { type: 'keystore', store: 'counts', op: 'increment', key: 'sent' }));
  expect(refusal(await api.call('PUT', PATH, { value: 1, expiresIn: 60 }, ifMatch(etag)))).toEqual(REFUSED);
  expect(refusal(await api.call('DELETE', PATH, undefined, ifMatch(etag)))).toEqual(REFUSED);
  const now = await api.get(PATH);
  expect(now).toMatchObject({ value: 2, expires: null });
  await api.ok('DELETE', PATH, undefined, ifMatch(now.etag));
  for (const tag of [now.etag, '*'])
    expect(refusal(await api.call('PUT', PATH, { value: 2 }, ifMatch(tag)))).toEqual(REFUSED);
});

test('If-None-Match makes an entry only where there is none', async () => {
  const { api } = apiInMemory();
  await api.ok('PUT', PATH, { value: 1 }, ifNew);
  expect(refusal(await api.call('PUT', PATH, { value: 2 }, ifNew))).toEqual(REFUSED);
  const tagged = { headers: { 'if-none-match': '"other"' } };
  expect(refusal(await api.call('PUT', PATH, { value: 2 }, tagged))).toEqual([400, 'invalid_request']);
  expect((await api.get(PATH)).value).toBe(1);
});

test('a change that comes between the check and the write is not overwritten either', async () => {
  const { api } = apiInMemory();
  const { etag } = await api.ok('PUT', PATH, { value: 1 });
  const { edit } = OBJECTS.KEYSTORES.prototype;
  onTestFinished(() => vi.restoreAllMocks());
  vi.spyOn(OBJECTS.KEYSTORES.prototype, 'edit').mockImplementationOnce(async function (...input) {
    await this.apply({ store: 'counts', key: 'sent', op: 'increment' }, null);
    return edit.apply(this, input);
  });
  expect(refusal(await api.call('PUT', PATH, { value: 1, expiresIn: 60 }, ifMatch(etag)))).toEqual(REFUSED);
  expect((await api.get(PATH)).value).toBe(2);
});
