import { expect, test } from 'vitest';
import {
  api,
  button,
  choose,
  countOf,
  dialog,
  draftOf,
  field,
  keysTo,
  link,
  offers,
  open,
  panel,
  region,
  returns,
  step,
  textOf,
} from './support/browser.ts';

const says = (text) => step('a', returns({ text }));
const publishButton = (page) => button(dialog(page), 'Publish');
const latestOf = async (id) => (await api.get(`/workflows/${id}`)).latestVersion;

test('Publish shows warnings, such as a Return that has lost its key, and errors that only the server knows', async () => {
  const asks = step('a', returns({ link: '{{execUrls.b}}' }, { nextStep: keysTo('b') }));
  const id = await api.publish([asks, step('b')]);
  const page = await open(`/workflows/${id}`);
  await button(page, 'Remove key b').click();
  await button(page, 'Publish 1 change').click();
  await textOf(region(dialog(page), 'Warnings')).toContain('execUrls.b');
  await expect.poll(() => publishButton(page).isEnabled()).toBe(true);
  await region(dialog(page), 'Warnings').getByRole('button', { name: 'execUrls.b' }).click();
  await panel(page).getByRole('heading', { name: 'Return' }).waitFor();

  const inbox = { address: 'taken@example.com' };
  await api.publish(step('a'), { inbox });
  await page.goto(`/workflows/${await api.draft(step('a'), { inbox })}?dialog=publish`);
  await textOf(region(dialog(page), 'Errors')).toContain('takes the mail for this address');
  expect(await publishButton(page).isDisabled()).toBe(true);
});

test('after a rollback by Pause, the count, the list and Revert go by the live version', async () => {
  const id = await api.publish(says('good'));
  await api.republish(id, says('bad'));
  await api.ok('PUT', `/workflows/${id}`, { name: 'Renamed', steps: [says('bad')] });
  const page = await open(`/workflows/${id}?panel=versions`);
  await button(page, 'Publish 1 change').waitFor();
  await choose(page, button(page, 'Actions for version 2'), 'Pause');
  await button(page, 'Publish 2 changes').click();
  await textOf(dialog(page)).toMatch(/Compared with version 1, which is live.*Version 2 is paused/s);
  await textOf(region(dialog(page), 'Step a')).toMatch(/changed in v2 too.*- +"text": "good"\n\+ +"text": "bad"/s);
  await button(region(dialog(page), 'Step a'), 'Revert').click();
  await dialog(page).getByRole('heading', { name: 'Publish 1 change' }).waitFor();
  await publishButton(page).click();
  await page.getByText('Live · v3').waitFor();
  expect((await api.start(id)).body).toEqual({ text: 'good' });
});

test('with no live version, the whole draft is listed and can be published', async () => {
  const id = await api.publish(says('only'));
  await api.ok('POST', `/workflows/${id}/versions/1/deactivate`);
  const page = await open(`/workflows/${id}`);
  await button(page, 'Publish 2 changes').click();
  await textOf(dialog(page)).toMatch(/No version is live, so the whole draft is listed.*"text": "only"/s);
  expect(await button(dialog(page), 'Revert').count()).toBe(0);
  await publishButton(page).click();
  await page.getByText('Live · v2').waitFor();
});

test('what others do while the dialog is open is not published unseen', async () => {
  const id = await api.publish(says('good'));
  await api.republish(id, says('bad'));
  const path = `/workflows/${id}`;
  await api.ok('PUT', path, { name: 'Mine', steps: [says('bad')] });
  const page = await open(`${path}?dialog=publish`);
  await field(page, 'Message').fill('Kept');
  await region(dialog(page), 'Property name').waitFor();

  // Between the click and its arrival, where no poll can notice it.
  const pauseFirst = (route) => api.ok('POST', `${path}/versions/2/pause`).then(() => route.continue());
  await page.route('**/publish', pauseFirst, { times: 1 });
  await publishButton(page).click();
  await textOf(dialog(page)).toMatch(/"text": "bad".*Nothing was published/s);
  await button(page, 'I have looked it over again').click();

  await api.ok('PUT', path, { name: 'Mine', steps: [says('theirs')] });
  await page.evaluate(() => window.dispatchEvent(new Event('focus')));
  await textOf(dialog(page)).toMatch(/Someone has changed.*"text": "theirs"/s);
  expect([await publishButton(page).isDisabled(), await latestOf(id)]).toEqual([true, 2]);
  await button(page, 'I have looked it over again').click();
  await publishButton(page).click();
  await page.getByText('Live · v3').waitFor();
  expect((await api.get(`${path}/versions/3`)).message).toBe('Kept');
});

test('Publish says when the workflow would start at another step', async () => {
  const id = await api.publish([step('a', offers('b')), step('b')]);
  await api.ok('PUT', `/workflows/${id}`, { name: 'Test', steps: [step('b')] });
  const page = await open(`/workflows/${id}?dialog=publish`);
  await textOf(dialog(page)).toContain('The workflow will start at "b". The live version starts at "a".');
  await button(region(dialog(page), 'Step a'), 'Revert').click();
  await textOf(dialog(page)).toContain('nothing to publish');
  await draftOf(id).toMatchObject({ steps: [{ id: 'a' }, { id: 'b' }] });
});

test('a version that is in use is deleted only with its tick, and its instances are erased only with theirs', async () => {
  const id = await api.publish(says('one'));
  const first = (await api.start(id)).instance;
  await api.republish(id, says('two'));
  const second = (await api.start(id)).instance;
  await api.republish(id, says('three'));
  const third = (await api.start(id)).instance;
  await api.publish(step('a', { type: 'run', workflow: id, version: 1 }), { name: 'The parent' });
  for (const version of [1, 2]) await api.ok('POST', `/workflows/${id}/versions/${version}/deactivate`);
  await expect.poll(async () => (await api.instances(id)).length).toBe(3);
  const statusOf = async (instance) => (await api.call('GET', `/instances/${instance}`)).status;
  const page = await open(`/workflows/${id}?panel=versions`);

  await choose(page, button(page, 'Actions for version 1'), 'Delete');
  await button(page, 'Delete version').click();
  await link(dialog(page), 'The parent · v1').waitFor();
  expect((await api.get(`/workflows/${id}/versions`)).items).toHaveLength(3);
  await page.getByLabel('Delete it although it is used').check();
  await button(page, 'Delete version').click();
  await countOf(panel(page).getByRole('listitem')).toBe(2);

  await choose(page, button(page, 'Actions for version 2'), 'Delete');
  await page.getByLabel('Erase its instances too').check();
  await button(page, 'Delete version').click();
  await countOf(panel(page).getByRole('listitem')).toBe(1);
  await expect.poll(() => statusOf(second)).toBe(404);
  expect([await statusOf(first), await statusOf(third)]).toEqual([200, 200]);
});

test('"Started from" gives the link of a public form once that is live', async () => {
  const id = await api.publish(says('sent'), { page: { title: 'Ask us' } });
  const page = await open(`/workflows/${id}?panel=triggers`);
  await textOf(panel(page)).toContain('nobody can open it while the workflow is locked');
  await button(page, /^Locked/).click();
  await textOf(panel(page)).toContain('Its link shows here once it is live');
  expect(await link(page, 'Open the form').count()).toBe(0);
  await button(page, 'Publish 1 change').click();
  await publishButton(page).click();
  await button(page, 'Copy form link').waitFor();
  const [form] = await Promise.all([page.context().waitForEvent('page'), link(page, 'Open the form').click()]);
  await form.getByRole('heading', { name: 'Ask us' }).waitFor();
});
