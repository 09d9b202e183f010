import { describe, expect, test } from 'vitest';
import { compare, executes, fails, returns, saves, step } from '../support/build.ts';
import { refusal } from '../support/client.ts';
import { apiInMemory } from '../support/memory-api.ts';

const BROWSER = { key: null, headers: { accept: 'text/html,application/xhtml+xml,*/*;q=0.8' } };
const PAGE = {
  title: 'Refund {{payload.order}}',
  details: { Reason: '{{payload.reason}}' },
  fields: [
    { name: 'amount', label: 'Amount', type: 'number', required: true },
    { name: 'comment', type: 'long text' },
    { name: 'urgent', type: 'checkbox' },
  ],
  buttons: [
    { label: 'Approve', value: 'approve' },
    { label: 'Reject', value: 'reject' },
  ],
  done: 'Noted for {{payload.order}}.',
};
const RECEIPT = { fields: [{ name: 'receipt', type: 'file', required: true }, PAGE.fields[0]] };
const ECHO = [saves({ 'instance.got': '{{payload}}' }), returns('{{payload}}')];

function visiting() {
  const { api, world } = apiInMemory();
  const see = (url) => api.call('GET', url, undefined, BROWSER);
  /** Opens a page, and gives the means to send its form. */
  async function formAt(url) {
    const [, token] = /name="_form" value="([^"]+)"/.exec((await see(url)).text);
    return async (fields = {}) => {
      // A browser says how long its form is.
      const form = new Response(bodyOf({ _form: token, ...fields }));
      const bytes = new Uint8Array(await form.arrayBuffer());
      const headers = { ...BROWSER.headers, ...Object.fromEntries(form.headers), 'content-length': `${bytes.length}` };
      return api.call('POST', url, bytes, { ...BROWSER, headers });
    };
  }
  async function asking(key = { page: PAGE }, then = ECHO, properties = {}, more = []) {
    const nextStep = [
      { name: 'decide', id: 'b', group: 'g', ...key },
      { name: 'other', id: 'b', group: 'g' },
    ];
    const steps = [step('a', returns('{{execUrls}}', { nextStep }), ...more), step('b', ...then), step('late')];
    steps[0].eval[0].actions[0].body = { url: '{{execUrls.decide}}', other: '{{execUrls.other}}' };
    const id = await api.publish(steps, properties);
    const { body, instance } = await api.start(id, { order: 'A-1', reason: '<b>"torn"</b>' });
    return { ...body, instance, id, steps };
  }
  const stored = async () =>
    (await world.env.FILES.list({ prefix: '' })).objects.filter(({ key }) => key.endsWith('/bytes')).length;
  return { api, world, see, formAt, asking, stored };
}

function bodyOf(fields) {
  if (!Object.values(fields).some((value) => value instanceof File)) return new URLSearchParams(fields);
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.set(name, value);
  return form;
}

const said = ({ status, text }) => [
  status,
  /<main>(.*)<\/main>/s
    .exec(text)[1]
    .replaceAll(/(<[^>]+>)+/g, ' ')
    .trim(),
];
const DONE = [200, 'Refund A-1 Noted for A-1.'];
const APPROVAL = { amount: '12.50', action: 'approve' };

describe("a key's page", () => {
  test('shows data as text, under a strict policy, and spends nothing', async () => {
    const { api, see, asking } = visiting();
    const { url, other, instance } = await asking();
    const { status, text, headers } = await see(url);
    expect([status, text.includes('<script'), text.includes('<b>')]).toEqual([200, false, false]);
    expect(text).toContain('&lt;b&gt;&quot;torn&quot;&lt;/b&gt;');
    expect(headers.get('content-security-policy')).toMatch(/^default-src 'none'; style-src.*frame-ancestors 'none'$/);
    expect([headers.get('cache-control'), headers.get('referrer-policy')]).toEqual(['no-store', 'no-referrer']);
    expect((await api.call('HEAD', url, undefined, BROWSER)).status).toBe(200);
    expect(refusal(await api.call('GET', url))).toEqual([405, 'method_not_allowed']);
    expect((await see(other)).text).toContain('<button>other</button>');
    expect((await api.instance(instance)).keyCount).toBe(2);
  });

  test('checks and types the post of a program, which gets JSON even if its library asks for HTML', async () => {
    const { api, asking } = visiting();
    const { url } = await asking();
    const post = (body) => api.call('POST', url, body, { key: null, headers: { accept: 'text/html, */*' } });
    const misfit = await post({ amount: 'lots', action: 'pay' });
    expect(refusal(misfit)).toEqual([422, 'invalid_payload']);
    expect(misfit.body.error.problems.map(({ path }) => path)).toEqual(['/amount', '/action']);
    const { body } = await post(new URLSearchParams({ ...APPROVAL, admin: 'true' }));
    expect(body).toEqual({ amount: 12.5, comment: '', urgent: false, action: 'approve' });
    expect(refusal(await post(APPROVAL))).toEqual([410, 'key_used']);
  });

  test('comes back with what was typed, and then takes the mended form', async () => {
    const { formAt, asking } = visiting();
    const send = await formAt((await asking()).url);
    const { status, text } = await send({ amount: '"x', comment: '</textarea>', urgent: 'true', action: 'approve' });
    expect(status).toBe(422);
    expect(text).toMatch(/aria-invalid="true" aria-describedby="field-0-error"[^>]*value="&quot;x"/);
    expect(text).toContain('<p id="field-0-error" class="error">Please enter a number');
    expect(text).toMatch(/>&lt;\/textarea&gt;<\/textarea>.*checked/s);
    expect(said(await send(APPROVAL))).toEqual(DONE);
  });

  test('sent twice shows the first result, but a changed form or another person is told that it is spent', async () => {
    const { api, formAt, asking } = visiting();
    const { url, instance } = await asking();
    const [mine, theirs] = [await formAt(url), await formAt(url)];
    expect((await Promise.all([mine(APPROVAL), mine(APPROVAL)])).map(said)).toEqual([DONE, DONE]);
    expect(said(await mine(APPROVAL))).toEqual(DONE);
    for (const late of [await mine({ ...APPROVAL, action: 'reject' }), await theirs(APPROVAL)])
      expect(said(late)).toEqual([410, expect.stringContaining('already been answered.')]);
    expect((await api.instance(instance)).path.steps).toContainEqual({ step: 'b', runs: 1 });
  });

  test('keeps the files of its fields, and no others', async () => {
    const { api, world, formAt, asking, stored } = visiting();
    const { url, instance } = await asking({ page: RECEIPT });
    const [send, receipt] = [await formAt(url), new File(['paid'], 'receipt.txt')];
    expect((await send({ receipt })).text).toContain('Please attach the file again.');
    expect(await stored()).toBe(0);
    const { id } = await api.ok('POST', '/files?name=theirs.txt', 'private');
    expect((await api.call('POST', url, { amount: 1, receipt: { id } })).status).toBe(422);
    await api.ok('DELETE', `/files/${id}`);
    const whole = { receipt, amount: '1', stray: new File(['x'], 'stray.txt') };
    expect([(await send(whole)).status, (await send(whole)).status]).toEqual([200, 200]);
    await world.clock.pass(1000);
    const { files, data } = await api.instance(instance);
    expect([files.map(({ name }) => name), await stored()]).toEqual([['receipt.txt'], 1]);
    expect(await api.get(`/files/${data.got.receipt.id}`)).toBe('paid');
  });

  test('masks secrets, and fails the step if it is too large or has no list of options', async () => {
    const { api, see, asking } = visiting();
    const set = await api.vault({ token: 'hunter2-hunter2' });
    const { url } = await asking({ page: { text: `{{CREDENTIAL.${set}.token}}` } }, ECHO, { credentials: [set] });
    expect((await see(url)).text).not.toContain('hunter2');
    expect((await asking({ page: { text: 'é'.repeat(33_000) } })).error.code).toBe('limit_exceeded');
    const fields = [{ name: 'a', type: 'choice', options: '{{payload.order}}' }];
    expect((await asking({ page: { fields } })).error.code).toBe('invalid_value');
  });

  test("has the workflow's words and its own, and keeps them through a migration", async () => {
    const { api, see, formAt, asking } = visiting();
    const words = { lang: 'de', required: 'Fehlt.', answered: 'Erledigt.', when: 'Am {time}.' };
    const { url, id, instance, steps } = await asking({ page: { ...PAGE, words: { required: 'Leer.' } } }, ECHO, {
      words,
    });
    steps[0].eval[0].actions[0].nextStep[0].page = { title: 'New' };
    await api.ok('POST', `/instances/${instance}/migrate`, { version: await api.republish(id, steps) });
    const send = await formAt(url);
    expect((await send({ action: 'approve' })).text).toMatch(/<html lang="de" dir="ltr">.*Amount<\/bdi>: Leer\./s);
    await send({ ...APPROVAL, amount: '1.200' });
    expect((await api.instance(instance)).data.got.amount).toBe(1200);
    expect(said(await see(url))[1]).toMatch(/^Refund A-1 Erledigt\. Am 1\. Januar 2030/);
    expect((await see((await asking({}, ECHO, { words: { lang: 'ar' } })).url)).text).toContain('dir="rtl"');
  });
});

test.each([1.234, '1.234'])('a first value of %j is written as the language of the page reads it', async (value) => {
  const { see, asking } = visiting();
  const { url } = await asking({ page: { fields: [{ name: 'rate', type: 'number', value }], words: { lang: 'de' } } });
  expect((await see(url)).text).toContain('value="1,234"');
});

test('a first value of several lines keeps its words apart in a box of one line', async () => {
  const { see, asking } = visiting();
  const { url } = await asking({ page: { fields: [{ name: 'address', value: '1 High St\r\nLeeds' }] } });
  expect((await see(url)).text).toContain('value="1 High St Leeds"');
});

describe('a form with a file', () => {
  const page = { fields: [{ name: 'before' }, { name: 'scan', type: 'file' }, PAGE.fields[0]] };
  const scanOf = (bytes) => new File([new Uint8Array(bytes)], 'scan.png');

  test.each([
    ['key', 1_048_576, '1 MB'],
    ['key', 1_590_000, '1.5 MB'],
    ['start', 1_048_576, '1 MB'],
    ['start', 1_590_000, '1.5 MB'],
  ])('of a %s, with the limit %s, states %s and gives back all that was typed', async (kind, maxUploadBytes, size) => {
    const { api, see, formAt, asking, stored } = visiting();
    const url =
      kind === 'key'
        ? (await asking({ page }, ECHO, { maxUploadBytes })).url
        : `/start/${await api.publish(step('a'), { locked: false, page, maxUploadBytes })}`;
    expect((await see(url)).text).toContain(`You can attach up to ${size}.`);
    const send = await formAt(url);
    const { status, text } = await send({ before: 'Zoë', scan: scanOf(1_600_000), amount: '12,5' });
    expect([status, await stored()]).toEqual([413, 0]);
    expect(text).toMatch(/value="Zoë".*id="field-1-error"[^<]*too large.*value="12,5"/s);
    expect((await send({ scan: scanOf(1_000_000), amount: '12,5' })).status).toBe(200);
  });

  test("takes a phone's photo by default, at a key and at the start URL", async () => {
    const { api, see, formAt, asking } = visiting();
    for (const url of [
      (await asking({ page })).url,
      `/start/${await api.publish(step('a'), { locked: false, page })}`,
    ]) {
      expect((await see(url)).text).toContain('You can attach up to 25 MB.');
      const send = await formAt(url);
      expect((await send({ scan: scanOf(6_000_000), amount: '1' })).status).toBe(200);
    }
  });

  test('lists a file that has to be attached again among its problems, in the order of the fields', async () => {
    const { formAt, asking } = visiting();
    const send = await formAt((await asking({ page })).url);
    expect((await send({ scan: scanOf(1) })).text).toMatch(/href="#field-1".*file again.*href="#field-2".*<form/s);
  });
});

test('a link that leads nowhere shows a person a page, and a program its error', async () => {
  const { api, world, see, asking } = visiting();
  const file = await api.ok('POST', '/files?name=a.txt', 'text');
  const { body: link } = await api.run(step('a', returns('{{payload.id | link(60)}}')), file);
  const { url, id } = await asking();
  await world.clock.pass(60_000);
  expect(said(await see(link))).toEqual([410, expect.stringContaining('It has expired.')]);
  for (const [dead, status] of [
    [link.slice(0, -5), 404],
    [`${url}/`, 404],
    ['/execute/', 404],
    [`/start/${id}/key`, 405],
  ]) {
    expect(said(await see(dead))).toEqual([status, expect.stringMatching(/^This link can&#39;t be used/)]);
    expect(refusal(await api.call('GET', dead))).toEqual([status, expect.any(String)]);
  }
});

describe('a spent link says what happened, and when', () => {
  const timeout = executes('late', {}, { delay: 7200, nextStep: [{ name: 'late', id: 'late', group: 'g' }] });
  test.each([
    ['already been answered.', '11:00', {}, [], (api, { url }) => api.call('POST', url, APPROVAL)],
    ['already been answered through another link.', '11:00', {}, [], (api, { other }) => api.call('POST', other, {})],
    ['withdrawn.', '11:00', {}, [], (api, { instance }) => api.ok('POST', `/instances/${instance}/cancel`)],
    ['timed out', '12:00', {}, [timeout], () => null],
    ['timed out', '13:00', { expiresIn: 10_800 }, [], () => null],
  ])('%s at %s', async (what, when, key, more, act) => {
    const { api, world, see, asking } = visiting();
    const asked = await asking({ page: PAGE, ...key }, ECHO, { timezone: 'Australia/Brisbane' }, more);
    await world.clock.pass(3_600_000);
    await act(api, asked);
    await world.clock.pass(86_400_000);
    const shown = await see(asked.url);
    expect(said(shown)).toEqual([410, expect.stringMatching(`${what}.* 1 January 2030.*${when} GMT\\+10`)]);
    expect(shown.text).not.toMatch(/<form|torn/);
  });

  test('but one that is unknown or erased says nothing', async () => {
    const { api, see, formAt, asking } = visiting();
    const { url, instance } = await asking();
    const send = await formAt(url);
    await api.ok('DELETE', `/instances/${instance}`);
    for (const shown of [await see(url), await see('/execute/xk_cut'), await send(APPROVAL)])
      expect(said(shown)).toEqual([404, expect.stringMatching(/^This link can&#39;t be used/)]);
  });
});

describe('afterwards a person sees', () => {
  async function after(...actions) {
    const { formAt, asking } = visiting();
    return (await formAt((await asking({ page: PAGE }, actions)).url))(APPROVAL);
  }

  test("the workflow's own HTML or redirect", async () => {
    const own = await after(returns('<p>Paid</p>', { headers: { 'content-type': 'text/html' } }));
    expect([own.text, own.headers.get('referrer-policy')]).toEqual(['<p>Paid</p>', 'no-referrer']);
    const moved = await after(returns({}, { status: 303, headers: { location: 'https://example.com/' } }));
    expect([moved.status, moved.headers.get('location')]).toEqual([303, 'https://example.com/']);
  });

  test('done in place of XML or plain text, which is put on a page if there is no done', async () => {
    const typed = (type, more) => returns('<ok/>', { headers: { 'content-type': type }, ...more });
    for (const type of ['application/xml', 'text/plain']) expect(said(await after(typed(type)))).toEqual(DONE);
    expect(said(await after(typed('text/plain', { status: 409 })))).toEqual([409, 'Sorry &lt;ok/&gt;']);
    expect((await after(typed('text/csv'))).text).toBe('<ok/>');
    const { formAt, asking } = visiting();
    const send = await formAt((await asking({}, [typed('text/plain')])).url);
    expect(said(await send())).toEqual([200, '&lt;ok/&gt;']);
  });

  test('no detail of a failure, but the message of a fail action', async () => {
    expect(said(await after(fails()))).toEqual([
      500,
      'Sorry Your answer was received, but something went wrong afterwards.',
    ]);
    expect(said(await after({ type: 'fail', message: 'Out of <stock>' }))).toEqual([500, 'Sorry Out of &lt;stock&gt;']);
    expect(said(await after(returns({ why: 'x' }, { status: 409 })))).toEqual([
      409,
      'Sorry Your answer could not be accepted.',
    ]);
  });

  test('done, also if the instance is paused or discards itself', async () => {
    const { api, formAt, asking } = visiting();
    const { url, instance } = await asking();
    await api.ok('POST', `/instances/${instance}/pause`);
    expect(said(await (await formAt(url))(APPROVAL))).toEqual([202, DONE[1]]);
    const brief = await asking({ page: PAGE }, ECHO, { retentionDays: 0 });
    expect(said(await (await formAt(brief.url))(APPROVAL))).toEqual(DONE);
  });
});

describe('a public form', () => {
  const page = {
    title: 'Ask {{store.shop}}',
    fields: [PAGE.fields[0], { name: 'mail', type: 'email' }],
    done: 'Thanks.',
  };
  const open = { locked: false, page, store: { shop: 'Acme' } };

  test('starts once for a double submit, and again for a changed one', async () => {
    const { api, world, formAt } = visiting();
    const id = await api.publish(step('a', ...ECHO), open);
    const send = await formAt(`/start/${id}`);
    const [first, second] = await Promise.all([send({ amount: '5' }), send({ amount: '5' })]);
    expect([said(first), second.instance]).toEqual([[200, 'Ask Acme Thanks.'], first.instance]);
    const changed = await send({ amount: '6' });
    expect((await api.instance(changed.instance)).payload).toEqual({ amount: 6, mail: '' });
    await world.clock.pass(60_000);
    expect(await api.instances(id)).toHaveLength(2);
  });

  test.each([
    ['', {}],
    ['?order=A%261', { order: 'A&1' }],
  ])('is posted with the query %j that it was opened with', async (search, query) => {
    const { api, see } = visiting();
    const id = await api.publish(step('a', returns('{{request.query}}')), open);
    const [, action] = /action="([^"]+)"/.exec((await see(`/start/${id}${search}`)).text);
    const url = `/start/${id}${action.replaceAll('&amp;', '&')}`;
    expect((await api.call('POST', url, { amount: 1 }, { key: null })).body).toEqual(query);
  });

  test('is not shown by a workflow that is locked, paused or absent', async () => {
    const { api, see } = visiting();
    const locked = await api.publish(step('a'), { ...open, locked: true, words: { closed: 'Acme' } });
    const paused = await api.publish(step('a'), open);
    await api.ok('POST', `/workflows/${paused}/versions/1/pause`);
    for (const id of [locked, paused, await api.draft(step('a'), open), 'absent'])
      expect(said(await see(`/start/${id}`))).toEqual([404, 'Sorry This form is not taking answers at the moment.']);
    expect(refusal(await api.call('GET', `/start/${paused}`))).toEqual([405, 'method_not_allowed']);
  });

  test('passes the guard, the schema and the rate limit, and keeps what was typed', async () => {
    const { api, formAt } = visiting();
    const id = await api.publish(step('a'), {
      ...open,
      guard: { conditions: [compare('{{payload.amount}}', '!=', 13)] },
      payloadSchema: { properties: { amount: { type: 'number', maximum: 100 }, mail: { format: 'email' } } },
      rateLimit: { limit: 1, per: 'hour' },
    });
    const send = await formAt(`/start/${id}`);
    const answers = [];
    for (const amount of ['x', '13', '101', '5', '6']) answers.push(await send({ amount }));
    expect(answers.map(({ status }) => status)).toEqual([422, 403, 422, 200, 429]);
    expect(answers[2].text).toMatch(/id="field-0-error"[^<]*100.*value="101"/s);
    expect(answers[4].text).toMatch(/try again in a moment.*value="6"/s);
  });

  test('checks any caller but one with an API key, and keeps no stray file', async () => {
    const { api, formAt, stored } = visiting();
    const id = await api.publish(step('a', ...ECHO), { ...open, page: RECEIPT, maxUploadBytes: 5_000_000 });
    expect(refusal(await api.start(id, { free: 1 }, { key: null }))).toEqual([422, 'invalid_payload']);
    expect((await api.start(id, { free: 1 })).body).toEqual({ free: 1 });
    const [send, large] = [await formAt(`/start/${id}`), new File([new Uint8Array(1_500_000)], 'scan.png')];
    expect([(await send({ receipt: large })).status, await stored()]).toEqual([422, 0]);
    expect([(await send({ receipt: large, amount: '1', stray: large })).status, await stored()]).toEqual([200, 1]);
  });
});
