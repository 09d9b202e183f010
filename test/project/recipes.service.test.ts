import { expect, test } from 'vitest';
import { folderWith, stepwell } from '../cli/support/command.ts';
import { bareApi as api, eventually, mock } from '../support/service.ts';
import { blocksOf, captured, pagesIn, read } from './manual.ts';

const recipes = pagesIn('docs/recipes');

test('each recipe, saved under the names that it gives, passes its own tests, which reach all of its steps', async () => {
  const files = recipes.flatMap((page) => {
    const names = captured(read(page), /`([\w-]+\.(?:workflow|test)\.json)`/g);
    return blocksOf(page, 'json').map((text, at) => [names[at], text]);
  });
  const run = await stepwell(folderWith(Object.fromEntries(files)), ['test', '--json']);
  const { tests, coverage } = run.json();
  expect([tests.filter(({ passed }) => !passed), coverage.unreached, run.code]).toEqual([[], [], 0]);
  expect(new Set(tests.map(({ file }) => file)).size).toBe(recipes.length);
});

test("the outage recipe's commands ship every order, and charge none twice", async () => {
  const page = 'docs/recipes/outage.md';
  let isDown = true;
  const [payments, warehouse] = [await mock(), await mock(() => ({ status: isDown ? 503 : 200 }))];
  const { steps } = JSON.parse(blocksOf(page, 'json')[0]);
  const id = await api.publish(steps, { store: { payments: payments.url, warehouse: warehouse.url } });
  const orders = [1, 2, 3];
  for (const order of orders) await api.start(id, { order });
  const listed = (status) =>
    eventually(async () => expect(await api.instances(id, `status=${status}`)).toHaveLength(3));
  const [stats, count, retry, check] = blocksOf(page, 'sh').map((line) => async () => {
    const words = line.trim().replace(' orders', ` ${id}`).split(' ').slice(2);
    const env = { STEPWELL_URL: api.origin, STEPWELL_API_KEY: api.adminKey };
    return (await stepwell(folderWith(), words, { env })).stdout;
  });

  await listed('failed');
  expect(await stats()).toMatch(new RegExp(`3 +${id} +order +request_failed`));
  isDown = false;
  expect(await count()).toContain('It matches 3 instances');
  expect(await retry()).toContain('3 of 3 done');
  await listed('completed');
  expect(await check()).toContain('No instances');
  const heardBy = ({ calls }) => calls.map(({ body }) => body.order).sort();
  expect([heardBy(payments), heardBy(warehouse)]).toEqual([orders, [1, 1, 2, 2, 3, 3]]);
});
