import { expect, test } from 'vitest';
import {
  api,
  button,
  choose,
  countOf,
  dialog,
  draftOf,
  field,
  link,
  mock,
  offers,
  open,
  panel,
  posts,
  region,
  step,
  textOf,
} from './support/browser.ts';

const jobsOf = async (id) => (await api.all('/jobs')).filter(({ filter }) => filter.workflow === id);
const statusesOf = (id) => expect.poll(async () => (await api.instances(id)).map(({ status }) => status));

test('an operator takes an outage from the first page to all retried, with one job from two tabs', async () => {
  let isDown = true;
  const shop = await mock(() => ({ status: isDown ? 503 : 200 }));
  const id = await api.publish(step('ship', posts(shop.url)), { name: 'Shipping' });
  await Promise.all(Array.from({ length: 12 }, () => api.start(id)));
  const page = await open('/', { key: await api.apiKey('operator') });
  const failing = region(page, 'Failing now');
  await textOf(failing).toMatch(/12 instances\s+Shipping · step ship · request_failed/);
  const second = await page.context().newPage();
  await second.goto('/');
  await button(second, 'Retry all').click({ trial: true });

  isDown = false;
  const calls = shop.calls.length;
  const doubleClick = (tab) => button(tab, 'Retry all').evaluate((retry) => [retry.click(), retry.click()]);
  await Promise.all([page, second].map(doubleClick));
  await failing.getByRole('progressbar').waitFor();
  await textOf(failing).toMatch(/No instance is failed[\s\S]*12 of 12 done/);
  await statusesOf(id).toEqual(Array(12).fill('completed'));
  expect([shop.calls.length - calls, (await jobsOf(id)).length]).toEqual([12, 1]);

  await page.route('**/stats/failing', (route) => route.abort());
  await page.reload();
  await textOf(failing).toContain('What is failing could not be read');
  expect(await failing.innerText()).not.toContain('No instance is failed');
});

test("a job is started for a list's filter, within the role, and is stopped", async () => {
  // The list hides this instance of a deleted namesake, so the job must leave it out too.
  const id = await api.publish(step('a'));
  await api.start(id);
  await api.ok('DELETE', `/workflows/${id}?confirm=Test`);
  await api.publish([step('a', offers('b')), step('b')], { id });
  await Promise.all(Array.from({ length: 40 }, () => api.start(id)));
  await statusesOf(id).toEqual(Array(40).fill('waiting'));
  const page = await open(`/workflows/${id}/logs?status=waiting,completed`, { key: await api.apiKey('operator') });
  await button(page, 'Act on all').click();
  await textOf(dialog(page)).toContain('The filter matches 40 instances');
  expect(await dialog(page).getByRole('option').allInnerTexts()).toEqual(['Retry', 'Pause', 'Resume', 'Cancel']);
  await dialog(page).getByLabel('Instances a second').fill('1');
  await button(page, 'Retry 40 instances').dblclick();
  await textOf(dialog(page)).toContain('not_failed');
  await button(dialog(page), 'Stop').click();
  await textOf(dialog(page)).toContain('Stopped');
  expect(await jobsOf(id)).toMatchObject([
    { action: 'retry', status: 'stopped', filter: { status: ['waiting', 'completed'] } },
  ]);
});

test('an alert is made in a form, and the workflow that it starts is deleted only by force', async () => {
  const pager = await api.publish(step('a'), { name: 'Pager' });
  const id = await api.publish(step('a'), { name: 'Watched' });
  const page = await open(`/workflows/${id}?panel=properties`);
  await button(panel(page), 'Add alert').click();
  await panel(page).getByLabel('Workflow to start').selectOption(pager);
  await panel(page).getByLabel('Count').selectOption('waiting');
  await draftOf(id).toHaveProperty('alerts', [{ when: 'waiting', longerThan: 3600, run: pager }]);
  await api.ok('POST', `/workflows/${id}/publish`);

  await page.goto('/');
  await choose(page, button(page, 'Actions for Pager'), 'Delete');
  await field(page, 'Type its name to confirm').fill('Pager');
  await page.getByLabel('Erase its instances too').check();
  await button(page, 'Delete workflow').click();
  await link(dialog(page), 'Watched · v2').waitFor();
  await page.getByLabel('Delete it although it is used').check();
  await button(page, 'Delete workflow').click();
  await countOf(dialog(page)).toBe(0);
  expect(await jobsOf(pager)).toMatchObject([{ action: 'erase' }]);
});

test("a job migrates a workflow's instances to the version that is chosen", async () => {
  const steps = [step('a', offers('b')), step('b')];
  const id = await api.publish(steps);
  const { instance } = await api.start(id);
  for (const name of ['Second', 'Third']) await api.republish(id, steps, { name });
  await statusesOf(id).toEqual(['waiting']);
  const page = await open('/instances?status=waiting');
  await button(page, 'Act on all').click();
  await dialog(page).getByLabel('Action').selectOption('migrate');
  await textOf(dialog(page)).toContain('A version belongs to one workflow');
  expect(await button(page, /^Migrate \d/).isDisabled()).toBe(true);

  await page.goto(`/instances?status=waiting&workflow=${id}`);
  await button(page, 'Act on all').click();
  await dialog(page).getByLabel('Action').selectOption('migrate');
  await dialog(page).getByLabel('Version').selectOption('2');
  await button(page, 'Migrate 1 instance').click();
  await textOf(dialog(page)).toMatch(/Migrate to version 2[\s\S]*1 of 1 done/);
  expect(await api.get(`/instances/${instance}`)).toMatchObject({ version: 2, status: 'waiting' });
});
