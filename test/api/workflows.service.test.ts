import { describe, expect, test } from 'vitest';
import {
  api,
  compare,
  eventually,
  executes,
  fails,
  offers,
  refusal,
  returns,
  step,
  unique,
} from '../support/service.ts';

const says = (text) => step('a', returns({ text }));
const waits = [step('a', offers('b')), step('b', returns({ resumed: true }))];
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));

describe('drafts', () => {
  test('need only a name, and may hold errors', async () => {
    const created = await api.call('POST', '/workflows', { name: 'Bare', steps: [step('a', executes('nowhere'))] });
    const { id } = created.body;
    expect(created.status).toBe(201);
    expect(created.body).toMatchObject({
      version: null,
      status: 'draft',
      startUrl: `${api.origin}/2022-02-14/start/${id}`,
    });
    expect(created.body.problems).toMatchObject([
      { severity: 'error', path: '/steps/0/eval/0/actions/0/nextStep/0/id' },
    ]);
    for (const verb of ['publish', 'test']) {
      const answer = await api.call('POST', `/workflows/${id}/${verb}`);
      expect([...refusal(answer), answer.body.error.problems]).toEqual([
        422,
        'invalid_workflow',
        created.body.problems,
      ]);
    }
  });

  test('of any wrong shape can be stored, read and mended', async () => {
    for (const wrong of [7, 'text', [null, 1, [], {}], { a: null }]) {
      const names = ['steps', 'tags', 'credentials', 'schedules', 'webhook', 'errorHandler', 'conditions', 'guard'];
      const { id, problems } = await api.ok('POST', '/workflows', {
        name: 'Odd',
        ...Object.fromEntries(names.map((name) => [name, wrong])),
      });
      expect(problems.length).toBeGreaterThan(0);
      expect((await api.get(`/workflows/${id}/changes`)).items.length).toBeGreaterThan(0);
      expect(await api.republish(id, says('mended'))).toBe(1);
    }
  });

  test.each([[[]], [{}], [{ name: ' ' }], [{ name: 'x', id: 'a b' }], [{ name: 'x', id: 5 }]])(
    '%j is not one',
    async (body) => {
      expect(refusal(await api.call('POST', '/workflows', body))).toEqual([400, 'invalid_request']);
    },
  );

  test('keep long numbers, however the JSON is labelled', async () => {
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    const { id } = await api.ok('POST', '/workflows', '{"name":"N","store":{"n":9007199254740993123}}', { headers });
    expect((await api.call('GET', `/workflows/${id}`)).text).toContain('9007199254740993123');
  });

  test('a chosen id is taken once, and a definition is not put over another workflow', async () => {
    const id = unique();
    const answers = await times(5, () => api.call('POST', '/workflows', { id, name: 'Chosen' }));
    expect(answers.map(({ status }) => status).sort()).toEqual([201, 409, 409, 409, 409]);
    expect((await api.call('PUT', `/workflows/${id}`, { id, name: 'Same' })).status).toBe(200);
    expect(refusal(await api.call('PUT', `/workflows/${id}`, { id: 'other', name: 'Other' }))).toEqual([
      400,
      'invalid_request',
    ]);
  });

  test('of editors who read the same draft, one wins', async () => {
    const id = await api.draft(says('first'));
    const etag = (await api.call('GET', `/workflows/${id}`)).headers.get('etag');
    const answers = await times(6, (n) =>
      api.call('PUT', `/workflows/${id}`, { name: `Editor ${n}` }, { headers: { 'if-match': etag } }),
    );
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 412, 412, 412, 412, 412]);
    const winner = answers.find(({ status }) => status === 200).body;
    expect((await api.get(`/workflows/${id}`)).name).toBe(winner.name);
    expect((await api.call('POST', `/workflows/${id}/publish`, {}, { headers: { 'if-match': etag } })).status).toBe(
      412,
    );
    expect(
      (
        await api.call(
          'PUT',
          `/workflows/${id}`,
          { name: 'Weak' },
          { headers: { 'if-match': `"x", W/${winner.etag}` } },
        )
      ).status,
    ).toBe(200);
  });

  test('uploads replace steps in place, add the rest, and lose none when they race', async () => {
    const id = await api.draft([says('old'), step('z')]);
    const path = `/workflows/${id}/steps`;
    await times(8, (n) => api.ok('POST', path, [step(`new${n}`)]));
    await api.ok('POST', path, [says('new')]);
    const steps = await api.get(path);
    expect([steps.length, steps[0], steps[1]]).toEqual([10, says('new'), step('z')]);
    for (const body of [{ steps: [] }, [1], [step('x'), step('x')]]) {
      expect(refusal(await api.call('POST', path, body))).toEqual([400, 'invalid_request']);
    }
  });

  test('an uploaded export is set to skip, once, unless the workflow has its own setting', async () => {
    const steps = [{ ...step('old'), workflowId: null }, step('new')];
    const upload = async (id, body) => {
      const { draft, notes } = await api.ok('POST', `/workflows/${id}/steps`, body);
      return [draft.steps.map(({ onUndefined }) => onUndefined), notes.length];
    };
    const id = await api.draft([]);
    expect(await upload(id, steps)).toEqual([['skip', undefined], 1]);
    expect(await upload(id, await api.get(`/workflows/${id}/steps`))).toEqual([['skip', undefined], 0]);
    expect(await upload(await api.draft([], { onUndefined: 'fail' }), steps)).toEqual([[undefined, undefined], 0]);
  });

  test("uploads can't grow one past 1 MiB", async () => {
    const big = (id) => step(id, returns('x'.repeat(600_000)));
    const id = await api.draft(big('a'));
    expect(refusal(await api.call('POST', `/workflows/${id}/steps`, [big('b')]))).toEqual([413, 'too_large']);
    expect(await api.get(`/workflows/${id}/steps`)).toHaveLength(1);
  });

  test('changes are counted against the live version', async () => {
    const id = await api.publish(says('one'));
    expect((await api.get(`/workflows/${id}`)).unpublishedChanges).toBe(0);
    expect((await api.ok('PUT', `/workflows/${id}`, { name: 'New', steps: [says('two')] })).unpublishedChanges).toBe(2);
    expect(await api.get(`/workflows/${id}/changes`)).toMatchObject({
      version: 1,
      items: [{ name: 'name' }, { name: 'a' }],
    });
    expect((await api.start(id)).body).toEqual({ text: 'one' });
  });

  test('a copy has the draft, and no version or webhook URL of the original', async () => {
    const original = await api.get(`/workflows/${await api.publish(says('one'), { webhook: {} })}`);
    const { status, body } = await api.call('POST', `/workflows/${original.id}/copy`, { name: 'Copy' });
    expect([status, body.version, body.draft]).toEqual([201, null, { ...original.draft, name: 'Copy' }]);
    expect(body.webhookUrl.split('/').pop()).not.toBe(original.webhookUrl.split('/').pop());
  });
});

test('a test runs the draft, keeps it for its keys, and is listed', async () => {
  const id = await api.draft(waits);
  const tested = await api.ok('POST', `/workflows/${id}/test`);
  expect(tested).toMatchObject({ status: 'waiting', replyStatus: 200 });
  await api.ok('PUT', `/workflows/${id}`, { name: 'Test', steps: [step('a', fails())] });
  expect((await api.execute(tested.return.execKeys.b)).body).toEqual({ resumed: true });
  expect(await api.get(`/instances/${tested.instance}/definition`)).toMatchObject({
    version: null,
    definition: { steps: waits },
  });
  expect(await api.ok('POST', `/workflows/${id}/test`)).toMatchObject({
    status: 'failed',
    return: null,
    error: { code: 'invalid_save' },
  });
  await eventually(async () => expect(await api.instances(id, 'trigger=test')).toHaveLength(2));
});

test('the list is searched, filtered, sorted and paged', async () => {
  const tag = unique('Tag');
  const long = `Ünïcode 100% ${'long '.repeat(15)}`;
  const ids = [];
  for (const name of ['banana', 'Cherry', 'Apple', long]) ids.push(await api.draft(says('hi'), { name, tags: [tag] }));
  await api.republish(ids[0], says('hi'), { name: 'banana', tags: [tag] });
  const names = async (query) => (await api.all(`/workflows?tag=${tag}&${query}`, 1)).map(({ name }) => name);
  expect(await names('sort=name')).toEqual(['Apple', 'banana', 'Cherry', long]);
  expect(await names('sort=-name')).toEqual([long, 'Cherry', 'banana', 'Apple']);
  expect(await names('sort=created')).toEqual(['banana', 'Cherry', 'Apple', long]);
  expect(await names('')).toEqual(['banana', long, 'Apple', 'Cherry']);
  expect(await names(`q=${encodeURIComponent(long.toUpperCase())}`)).toEqual([long]);
  expect(await names('q=%25')).toEqual([long]);
  expect(await names('status=ready')).toEqual(['banana']);
  const { instance } = await api.start(ids[0]);
  await eventually(async () => {
    const { items } = await api.get(`/workflows?q=${ids[0]}`);
    expect(items).toMatchObject([
      { tags: [tag], status: 'ready', version: 1, recentRuns: [{ id: instance, status: 'completed' }] },
    ]);
  });
});

test('a workflow names those that start it', async () => {
  const id = await api.publish(says('hi'));
  const runner = await api.publish(step('a', { type: 'run', workflow: id }), { name: 'Runner' });
  await api.ok('PUT', `/workflows/${runner}`, { name: 'Runner' });
  await api.draft([], { name: 'Handled', errorHandler: id });
  await api.draft([], { name: 'Unrelated', guard: { conditions: [compare(id, 'tr')] } });
  expect((await api.get(`/workflows/${id}`)).startedBy.map(({ name }) => name)).toEqual(['Handled', 'Runner']);
});

describe('deleting', () => {
  test('frees the id for a workflow that inherits nothing', async () => {
    const id = await api.publish(says('old'), { id: unique() });
    const old = [(await api.start(`${id}/key`)).instance, (await api.ok('POST', `/workflows/${id}/test`)).instance];
    const { etag } = await api.get(`/workflows/${id}`);
    await api.ok('DELETE', `/workflows/${id}?confirm=Test`);
    await api.draft(says('new'), { id });
    expect(refusal(await api.start(`${id}/key`))).toEqual([409, 'not_published']);
    expect((await api.call('POST', `/workflows/${id}/publish`, {}, { headers: { 'if-match': etag } })).status).toBe(
      412,
    );
    const { version } = await api.ok('POST', `/workflows/${id}/publish`);
    const started = await api.start(`${id}/key`);
    expect(started.body).toEqual({ text: 'new' });
    expect((await api.get(`/workflows/${id}/versions`)).items).toMatchObject([{ version }]);
    await eventually(async () => expect(await api.instances(id)).toMatchObject([{ id: started.instance }]));
    for (const instance of old) {
      expect((await api.get(`/instances/${instance}/definition`)).definition.steps).toEqual([says('old')]);
      expect(refusal(await api.call('POST', `/instances/${instance}/rerun`))).toEqual([404, 'not_found']);
    }
  });
});
