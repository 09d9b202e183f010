import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import {
  api,
  compare,
  eventually,
  executes,
  heldMock,
  mock,
  posts,
  refusal,
  returns,
  saves,
  step,
} from '../../support/service.ts';

const people = 'Name,Age\nZoë,31\n"Lee, Jr",17\nSam,45\n';
const numbers = (count) => `n\n${Array.from({ length: count }, (_, n) => `${n}\n`).join('')}`;
const upload = async (body, headers?) => (await api.ok('POST', '/files', body, { headers })).id;
const reading = (from, ...actions) => ({ ...step('read', ...actions), stream: { headerIndex: 0, ...from } });
const collect = (value) => saves({ 'instance.rows': value }, { push: true });
const names = (from) => api.run(reading(from, collect('{{memory.record.Name}}'), returns('{{instance.rows}}')));

/** A server whose handler writes the reply by hand. */
async function rawServer(handler) {
  const server = createServer((_, response) => handler(response));
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

test('a file reads the same however it arrives', async () => {
  const chunked = await rawServer((response) => {
    for (const byte of Buffer.from(people)) response.write(Buffer.of(byte));
    response.end();
  });
  const latin = { 'content-type': 'text/csv; charset=windows-1252' };
  const served = async ({ body = '', status = 200, headers = {} }) => {
    const reply = { status, body, headers: { ...headers, 'content-length': Buffer.byteLength(body) } };
    return { url: (await mock(() => reply)).url };
  };
  const members = [people.slice(0, 12), '', people.slice(12)].map((part) => gzipSync(part));
  const sources = {
    plain: await served({ body: people }),
    chunked: { url: chunked },
    encoded: await served({ body: gzipSync(people), headers: { 'content-encoding': 'gzip' } }),
    packed: await served({ body: gzipSync(people), headers: { 'content-type': 'application/gzip' } }),
    joined: await served({ body: Buffer.concat(members) }),
    joinedInChunks: {
      url: await rawServer(async (response) => {
        for (const member of members) await new Promise((resolve) => response.write(member, resolve));
        response.end();
      }),
    },
    redirected: await served({ status: 302, headers: { location: chunked } }),
    uploaded: { file: await upload(Buffer.from(people, 'latin1'), latin) },
    own: { url: `${api.origin}/2022-02-14/files/${await upload(people)}`, headers: { 'x-api-key': api.adminKey } },
  };
  for (const [way, from] of Object.entries(sources))
    expect([way, (await names(from)).body]).toEqual([way, ['Zoë', 'Lee, Jr', 'Sam']]);
});

test('a gzip file whose last member is cut short or damaged fails', async () => {
  const last = gzipSync('Late,1\n');
  for (const end of [last.subarray(0, -10), Buffer.from('not gzip')]) {
    const { url } = await mock(() => ({ body: Buffer.concat([gzipSync(people), end]) }));
    expect((await names({ url })).body.error.code).toBe('stream_failed');
  }
});

test.each([
  ['windows-1252', [0x80, 0x92, 0xe9], '€’é'],
  ['iso-8859-1', [0x80, 0x92, 0xe9], '€’é'],
  ['shift_jis', [0x83, 0x7c, 0x95, 0x5c], 'ポ表'],
  ['gb18030', [0xd6, 0xd0], '中'],
])('%s is decoded in workerd', async (encoding, bytes, name) => {
  const file = await upload(Buffer.from([...Buffer.from('Name\r\n'), ...bytes]));
  expect((await names({ file, encoding })).body).toEqual([name]);
});

test('a download that fails runs no row, and says why', async () => {
  const cut = (body, headers = {}) =>
    rawServer((response) => response.writeHead(200, headers).write(body, () => response.destroy()));
  const cases = [
    [{ url: await cut(people, { 'content-length': 9999 }) }, 'stream_failed', 'broke off'],
    [{ url: await cut(people) }, 'stream_failed', 'broke off'],
    [{ url: (await mock(() => ({ body: gzipSync(people).subarray(0, -12) }))).url }, 'stream_failed', 'broke off'],
    [
      { url: await rawServer((response) => response.writeHead(200, { 'content-length': 2 ** 31 }).write(people)) },
      'limit_exceeded',
      '1 GiB',
    ],
    [{ url: (await mock(() => ({ status: 403, body: people }))).url }, 'stream_failed', '403'],
    [{ url: (await mock(() => ({ body: '<!doctype html><title>Sign in</title>' }))).url }, 'invalid_csv', 'sign-in'],
    [{ file: 'contacts.csv' }, 'stream_failed', 'no stored file'],
  ];
  for (const [from, code, cause] of cases) {
    const { body, instance } = await names(from);
    expect(body.error).toMatchObject({ code, message: expect.stringContaining(cause) });
    expect((await api.instance(instance)).data).toEqual({});
  }
});

test('a retry rule downloads again', async () => {
  const { url } = await mock((_, count) => (count === 1 ? { status: 503 } : { body: people }));
  expect((await names({ url, retry: [{ on: '5xx', times: 1, every: 0.1 }] })).body).toHaveLength(3);
});

test('the log says what was used in place of the settings', async () => {
  const { instance } = await names({ file: await upload('Contacts\nName;Age\nAl;3\n') });
  const log = (await api.logs(instance)).map((line) => line.message).join('\n');
  expect(log).toContain('delimiter ";"');
  expect(log).toContain('header was found in row 2');
});

test('each row gets the per-row actions, and the last pass the others', async () => {
  const eachAdult = {
    conditions: [compare('{{memory.record.age}}', '>=', 18)],
    actions: [collect(['{{loop.index}}', '{{memory.row}}'])],
  };
  const last = returns({ rows: '{{instance.rows}}', last: '{{memory.record}}', count: '{{loop.count}}' });
  const read = reading({ file: await upload(people) }, last);
  expect((await api.run({ ...read, eval: [eachAdult, ...read.eval] })).body).toEqual({
    rows: [
      [0, { Name: 'Zoë', Age: '31' }],
      [2, { Name: 'Sam', Age: '45' }],
    ],
    last: ['Sam', '45'],
    count: 3,
  });
});

test.each([
  ['n/a', '"n/a", which is not a number'],
  ['３', '"-" for minus'],
])('a cell such as %s fails with its row', async (age, cause) => {
  const file = await upload(`Name,Age\nAl,3\n\nBo,${age}\n`);
  const { message } = (await api.run(reading({ file }, collect('M{ {{memory.record.Age}} }')))).body.error;
  expect(message).toContain(cause);
  expect(message).toContain('data row 2 of the file');
});

const fanOut = (file, url, concurrency) => [
  reading({ file }, executes('send', '{{memory.row}}', { stream: true, concurrency }), returns('{{instance.rows}}')),
  step('send', posts(url, '{{payload}}'), collect('M{ {{payload.n}} }')),
];

test('concurrency opens that many requests, progress shows, and the last pass joins', async () => {
  const receiver = await heldMock();
  const id = await api.publish(fanOut(await upload(numbers(10)), receiver.url, 3));
  const started = api.start(id);
  await eventually(() => expect(receiver.calls).toHaveLength(3));
  const [{ id: instance }] = await eventually(async () => {
    const listed = await api.instances(id);
    expect(listed).toHaveLength(1);
    return listed;
  });
  const { status, progress } = await api.instance(instance);
  expect([status, progress]).toMatchObject(['running', { step: 'read', totalBytes: 22 }]);
  expect(progress.rows).toBeLessThanOrEqual(3);
  expect(progress.bytes).toBeLessThan(22);
  expect(receiver.calls).toHaveLength(3);

  receiver.release();
  expect((await started).body.sort()).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
  expect((await api.instance(instance)).progress).toBeNull();
});

test('a retry goes on from the failed row, though the upload is gone', async () => {
  const receiver = await mock((_, count) => ({ status: count === 3 ? 500 : 200 }));
  const file = await upload(numbers(30_000));
  const [read, send] = fanOut(file, receiver.url, 1);
  // The rows that send lie in different portions.
  const [sends, joins] = read.eval[0].actions;
  read.eval = [
    { conditions: [compare('M{ {{loop.index}} % 6000 }', '==', 0)], actions: [sends] },
    { conditions: [], actions: [joins] },
  ];
  const failed = await api.run([read, send]);
  expect(refusal(failed)).toEqual([500, 'request_failed']);

  await api.ok('DELETE', `/files/${file}`);
  await api.ok('POST', `/instances/${failed.instance}/retry`);
  expect((await api.reaches(failed.instance, 'completed')).data.rows).toEqual([0, 6000, 12_000, 18_000, 24_000]);
  expect(receiver.calls.map((call) => call.body.n)).toEqual(['0', '6000', '12000', '12000', '18000', '24000']);
});

test('a stream reads a written file as it was, while adding to it', async () => {
  const write = (line) => ({ type: 'streamTo', destination: 'log.csv', header: 'n', line, footer: 'end' });
  const { body } = await api.run([
    step('a', write('1\n2'), executes('read', { id: '{{memory.logCsvId}}' })),
    reading(
      { file: '{{payload.id}}' },
      write('again {{memory.record.n}}'),
      returns(['{{memory.logCsvId}}', '{{memory.logCsvLines}}']),
    ),
  ]);
  expect([await api.get(`/files/${body[0]}`), body[1]]).toEqual(['n\n1\n2\nagain 1\nagain 2\nagain end\nend\n', 7]);
});
