import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pathTo } from '../../../src/language/template/paths.ts';
import { placeholdersIn } from '../../../src/language/template/template.ts';
import { returns } from '../../support/build.ts';
import { apiInMemory } from '../../support/memory-api.ts';

const PEM = '-----BEGIN KEY-----\r\nabc\r\n-----END KEY-----\r\n';

test.each([
  ['token\n', 'token'],
  ['\r\ntoken\r\n \r\n', 'token'],
  [' spaces stay \n', ' spaces stay '],
  [PEM, PEM],
  ['\n', '\n'],
])('the value %j is kept as %j, whether or not it is sensitive', async (value, kept) => {
  const { api } = apiInMemory();
  const credentials = [true, false].map((sensitive) => ({ name: `${sensitive}`, value, sensitive }));
  await api.ok('POST', '/credentials', { name: 'shop', credentials });
  const isKept = (name) => ({ value1: `{{CREDENTIAL.shop.${name} | base64}}`, operator: '==', value2: btoa(kept) });
  const check = { id: 'a', eval: [{ conditions: [isKept(true), isKept(false)], actions: [returns('kept')] }] };
  expect((await api.run(check, {}, { credentials: ['shop'] })).body).toBe('kept');
});

test('the path that the console offers reads a credential of any name', () => {
  const name = fc.string({ unit: fc.constantFrom(...'aM1é .|[]{}?"\'\\-'), minLength: 1, maxLength: 6 });
  const reads = fc.property(name, name, (set, credential) => {
    const found = placeholdersIn(`{{${pathTo('CREDENTIAL', set, credential)}}}`);
    expect(found).toMatchObject([{ store: 'CREDENTIAL', path: [set, credential] }]);
  });
  fc.assert(reads, { seed: 18, numRuns: 1000 });
});
