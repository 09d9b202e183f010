// Uploading steps, the first step, and what the graph draws.
import { expect, test } from 'vitest';
import {
  api,
  button,
  card,
  countOf,
  dialog,
  draftOf,
  offers,
  open,
  panel,
  region,
  returns,
  step,
  textOf,
  upload,
} from './support/browser.ts';
import { hundredSteps } from './support/samples.ts';

const send = (page, content) => upload(page, button(page, 'Upload steps'), 'steps.json', JSON.stringify(content));
const stepsOf = (id) => api.get(`/workflows/${id}/steps`);

test('an upload shows what it would replace and asks first, again if that changes meanwhile', async () => {
  const old = [step('a', offers('b')), { ...step('b', returns({ v: 1 })), name: 'Pay' }];
  const id = await api.draft(old);
  const page = await open(`/workflows/${id}`);
  const file = [old[0], { ...old[1], ...step('b', returns({ v: 2 })) }, step('c')];
  await send(page, file);
  await textOf(dialog(page)).toContain('It adds 1 step, and replaces 1');
  await textOf(region(page, 'Replaces Pay')).toMatch(/- +"v": 1\n\+ +"v": 2/);
  await button(page, 'Cancel').click();
  expect(await stepsOf(id)).toEqual(old);

  await send(page, file);
  await dialog(page).waitFor();
  const theirs = step('c', returns('theirs'));
  await api.ok('POST', `/workflows/${id}/steps`, [theirs]);
  await button(page, 'Replace 1 step').click();
  await textOf(dialog(page)).toMatch(/"theirs".*Nothing was uploaded/s);
  await button(page, 'Replace 2 steps').click();
  await draftOf(id).toMatchObject({ steps: file });
  await button(page, 'Undo').click();
  await draftOf(id).toMatchObject({ steps: [...old, theirs] });
});

test('a file that does not hold steps is refused with the cause', async () => {
  const id = await api.draft(step('a'));
  const page = await open(`/workflows/${id}`);
  for (const [content, cause] of [
    [{ name: 'shop', version: '1.0.0' }, 'This is not a step: it has "version"'],
    [[step('b'), { id: 'c1', email: 'ada@example.com' }], 'Item 2 of 2 is not a step: it has "email"'],
    [[], 'It holds no steps'],
    [[step('b'), step('b')], 'Two of these steps have the id "b"'],
  ]) {
    await send(page, content);
    await page.getByText(`steps.json was not uploaded. ${cause}`).waitFor();
  }
  expect(await stepsOf(id)).toEqual([step('a')]);
});

test('a Yabbr export loads into an empty draft, at the first step that is chosen', async () => {
  const exported = (name) => ({ ...step(null, returns({ name })), workflowId: null, name, fetch: {}, stream: {} });
  const id = await api.draft([]);
  const page = await open(`/workflows/${id}`);
  await send(page, [exported('Thank'), exported('Welcome')]);
  await page.getByLabel('Start the workflow at').selectOption('Welcome');
  await button(dialog(page), 'Upload').click();
  await textOf(dialog(page)).toContain('as a Yabbr export');
  expect((await api.ok('POST', `/workflows/${id}/test`, {})).return).toEqual({ name: 'Welcome' });
  expect(await stepsOf(id)).toHaveLength(2);
});

test('moving the first step keeps the start, and removing it asks for another', async () => {
  const steps = [step('a', offers('b', 'c')), step('b'), step('c')];
  const id = await api.draft(steps);
  const page = await open(`/workflows/${id}?step=a`);
  await button(page, 'Move later').click();
  await draftOf(id).toMatchObject({ initialStep: 'a', steps: [{ id: 'b' }, { id: 'a' }, { id: 'c' }] });
  await button(page, 'Undo').click();
  await button(panel(page), 'Remove step').click();
  expect(await button(dialog(page), 'Remove step').isDisabled()).toBe(true);
  await page.getByLabel('Start the workflow at').selectOption('c');
  await button(dialog(page), 'Remove step').click();
  await draftOf(id).toEqual({ name: 'Test', initialStep: 'c', steps: steps.slice(1) });
  await button(page, 'Undo').click();
  await draftOf(id).toEqual({ name: 'Test', steps });
});

test("a key's group is drawn on its edge", async () => {
  const nextStep = [
    { name: 'yes', id: 'b', group: 'decision' },
    { name: 'no', id: 'b', group: 'decision' },
    { name: 'note', id: 'b' },
  ];
  const page = await open(`/workflows/${await api.draft([step('a', returns({}, { nextStep })), step('b')])}`);
  await countOf(page.locator('.wire-label')).toBe(3);
  expect(await page.locator('.wire-label').allTextContents()).toEqual(['yesdecision', 'nodecision', 'note']);
  const boxes = await Promise.all((await page.locator('.wire-label').all()).map((label) => label.boundingBox()));
  boxes.sort((one, other) => one.x - other.x);
  for (const at of [0, 1]) expect(boxes[at].x + boxes[at].width).toBeLessThan(boxes[at + 1].x);
});

test('Find step brings a step of a large graph into view at a readable size', async () => {
  const page = await open(`/workflows/${await api.draft(hundredSteps())}`);
  await card(page, 'Stage 0').waitFor();
  await button(page, 'Show all').click();
  await expect.poll(async () => (await card(page, 'Stage 71').boundingBox()).width).toBeLessThan(50);
  await button(page, 'Find step').click();
  await page.getByLabel('Search steps').fill('Stage 71');
  await button(panel(page), /^Stage 71/).click();
  await expect.poll(async () => (await card(page, 'Stage 71').boundingBox()).width).toBeGreaterThan(240);
  const [box, frame] = [await card(page, 'Stage 71').boundingBox(), await region(page, 'Graph').boundingBox()];
  expect(Math.min(box.x - frame.x, frame.x + frame.width - box.x - box.width)).toBeGreaterThan(0);
  expect(Math.min(box.y - frame.y, frame.y + frame.height - box.y - box.height)).toBeGreaterThan(0);
});
