import { expect, test } from 'vitest';
import { step } from '../support/build.ts';
import { apiInMemory } from '../support/memory-api.ts';

const SORTED = ['apple', 'Banana', 'Éclair  café', 'eel', 'Step 2', 'step 10', 'Zebra'];

async function namesIn(api, path) {
  const names = [];
  for (let cursor = ''; cursor !== null; ) {
    const page = await api.get(`${path}limit=2${cursor && `&cursor=${cursor}`}`);
    names.push(...page.items.map(({ name }) => name));
    cursor = page.cursor;
  }
  return names;
}

test('workflows and credential sets are in the order of a dictionary, from page to page', async () => {
  const { api } = apiInMemory();
  for (const name of SORTED.toSorted()) {
    await api.draft(step('a'), { name });
    await api.draft(step('a'), { name });
    await api.ok('POST', '/credentials', { name, credentials: [] });
  }
  const twice = SORTED.flatMap((name) => [name, name]);
  expect(await namesIn(api, '/workflows?sort=name&')).toEqual(twice);
  expect(await namesIn(api, '/workflows?sort=-name&')).toEqual(twice.toReversed());
  expect(await namesIn(api, '/credentials?')).toEqual(SORTED);
});

test.each([' eclair cafe ', 'ÉCLAIR', 'e\u0301clair', 'strasse', 'creme'])('%j finds the workflow', async (q) => {
  const { api } = apiInMemory();
  await api.draft(step('a'), { name: 'Éclair  café', tags: ['Straße'], description: 'With crème' });
  await api.draft(step('a'), { name: 'Other' });
  expect(await namesIn(api, `/workflows?q=${encodeURIComponent(q)}&`)).toEqual(['Éclair  café']);
});
