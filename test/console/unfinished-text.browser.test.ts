import { expect, test } from 'vitest';
import {
  api,
  button,
  card,
  countOf,
  dialog,
  draftOf,
  field,
  link,
  offers,
  open,
  panel,
  region,
  returns,
  saves,
  step,
  textOf,
  write,
} from './support/browser.ts';

const FIRST = 'step=a&part=/eval/0/actions/0';
const actionsOf = (id) => expect.poll(async () => (await api.get(`/workflows/${id}`)).draft.steps[0].eval[0].actions);
const saveState = (page) => textOf(page.locator('.save-state'));

async function retype(input, text) {
  await input.press('ControlOrMeta+a');
  await input.press('Backspace');
  await input.pressSequentially(text);
}

/** Another editor's save. It arrives at once, as it does when the window gets the focus. */
async function saveElsewhere(page, id, ...steps) {
  await api.ok('PUT', `/workflows/${id}`, { name: 'Test', steps });
  await page.evaluate(() => window.dispatchEvent(new Event('focus')));
}

test('unfinished text is not stored in part, is a problem from every view, and stops Publish and Test', async () => {
  const id = await api.draft([step('a', returns({ ok: true })), step('spare')]);
  const page = await open(`/workflows/${id}?${FIRST}`);
  await retype(field(page, 'Body'), '{');
  await actionsOf(id).toEqual([returns({})]);
  await page.keyboard.type('"outcome": approved}');
  await textOf(panel(page)).toContain('put text in quotes');
  await actionsOf(id).toEqual([returns({ ok: true })]);

  for (const go of [
    () => button(page, 'JSON').click(),
    () => button(card(page, 'a'), /^First step/).click(),
    () => button(page, 'Close panel').click(),
    () => link(page, 'Unassigned 1').click(),
    () => page.reload(),
  ]) {
    await go();
    await button(page, '1 error').waitFor();
    await saveState(page).toBe('Not saved');
  }

  await button(page, /^Publish/).click();
  await textOf(dialog(page)).toContain('What you typed in Body is not applied yet');
  expect(await button(dialog(page), /^Publish/).isDisabled()).toBe(true);
  await button(dialog(page), 'Cancel').click();
  await button(page, 'Test').click();
  await button(page, 'Run test').waitFor();
  await page.keyboard.press('ControlOrMeta+Enter');
  await textOf(region(page, 'Response')).toContain('First finish or discard your text');
  await button(page, 'Close test').click();

  await button(page, '1 error').click();
  await button(panel(page), /What you typed in Body/).click();
  await textOf(field(page, 'Body')).toBe('{"outcome": approved}');
  await button(page, 'Discard').click();
  await textOf(field(page, 'Body')).toContain('"ok": true');
  await saveState(page).toBe('Saved');
  await actionsOf(id).toEqual([returns({ ok: true })]);
});

test('a line, code, a repeated name, a step id and the name of the workflow are each stored whole or not at all', async () => {
  const actions = [saves({ 'instance.n': 1 }), { type: 'code', source: 'return 1;' }, returns({ a: 1 })];
  const id = await api.draft([step('a', ...actions, offers('b')), step('b')]);
  const { draft } = await api.get(`/workflows/${id}`);
  const page = await open(`/workflows/${id}?${FIRST}`);
  await retype(field(panel(page), 'Value'), '{"n": two}');
  await button(card(page, 'a'), /^Code/).click();
  await retype(field(page, 'Source'), 'return 2 +');
  await button(card(page, 'a'), /^Return/)
    .first()
    .click();
  await write(field(page, 'Body'), '{"a": 1, "a": 2}');
  await textOf(panel(page)).toContain('"a" is there twice');
  await button(card(page, 'a'), /^First step/).click();
  await retype(field(page, 'Id'), 'b');
  await page.keyboard.press('Enter');
  await textOf(panel(page)).toContain('Another step has this id');
  await button(page, 'Properties').click();
  await field(page, 'Name').fill('T');
  await draftOf(id).toMatchObject({ name: 'T' });
  await page.keyboard.press('Backspace');
  await draftOf(id).toEqual(draft);

  await button(page, '5 errors').click();
  for (let left = 5; left > 0; left--) {
    await countOf(button(panel(page), 'Discard')).toBe(left);
    await button(panel(page), 'Discard').first().click();
  }
  await saveState(page).toBe('Saved');
  await draftOf(id).toEqual(draft);
});

test("an operation is not tried while an input's text is unfinished", async () => {
  const input = { type: 'object', properties: { tags: { type: 'array' } } };
  const operations = { tag: { input, request: { verb: 'POST', url: '/', body: '{{input.tags}}' } } };
  await api.ok('POST', '/apps', { id: 'tagger', name: 'Tagger', baseUrl: 'https://example.com', operations });
  const page = await open('/apps/tagger?try=tag');
  await retype(field(page, 'Tags'), '[red');
  await page.getByText('put text in quotes').waitFor();
  expect(await button(page, 'Send').isDisabled()).toBe(true);
  await button(page, 'Discard').click();
  await textOf(field(page, 'Tags')).not.toContain('[');
  expect(await button(page, 'Send').isDisabled()).toBe(false);
});

test('a plus and leading zeros are kept, and a bare phone number gets a hint', async () => {
  const id = await api.draft(step('a', saves({ 'instance.n': 1 }), returns(1)));
  const page = await open(`/workflows/${id}?${FIRST}`);
  for (const [name, stored] of [
    ['Value', (value) => [saves({ 'instance.n': value }), returns(1)]],
    ['Body', (value) => [expect.anything(), returns(value)]],
  ]) {
    for (const text of ['+61412345678', '007']) {
      await retype(field(panel(page), name), text);
      await actionsOf(id).toEqual(stored(text));
    }
    await countOf(page.getByRole('note')).toBe(0);
    await retype(field(panel(page), name), '61412345678');
    await textOf(page.getByRole('note')).toContain('put it in quotes to make it text: "61412345678"');
    await button(card(page, 'a'), /^Return/).click();
  }
});

test('typing stays with its action when either editor moves, copies or removes one', async () => {
  const [one, two, three] = [returns('one'), returns('two'), returns('three')];
  const id = await api.draft(step('a', one, two));
  const page = await open(`/workflows/${id}?${FIRST}`);
  await write(field(page, 'Body'), '"fir');
  await button(page, 'Move later').click();
  await actionsOf(id).toEqual([two, one]);
  await button(page, 'Undo').click();
  await button(page, 'Duplicate action').click();
  await textOf(field(page, 'Body')).toBe('"one"');
  await button(page, 'Remove action').click();
  await button(card(page, 'a'), /^Return/)
    .first()
    .click();
  await textOf(field(page, 'Body')).toBe('"fir');
  await actionsOf(id).toEqual([one, two]);

  await field(page, 'Body').press('End');
  await saveElsewhere(page, id, step('a', three, two, one));
  await countOf(button(card(page, 'a'), /^Return/)).toBe(3);
  await page.keyboard.insertText('st"');
  await actionsOf(id).toEqual([three, two, returns('first')]);

  await page.keyboard.insertText(' and more');
  await actionsOf(id).toEqual([three, two, one]);
  await saveElsewhere(page, id, step('a', three, two));
  await textOf(panel(page)).toContain('This action is gone');
  await page.keyboard.type('lost');
  await page.reload();
  await textOf(page.getByRole('alert')).toContain('"first" and more');
  await actionsOf(id).toEqual([three, two]);
  await button(page, 'Discard').click();
  await countOf(page.getByRole('alert')).toBe(0);
});

test('typing stays with its row of a list, and its condition and step, as others come and go', async () => {
  const entry = (...rows) => ({ conditions: [], actions: [{ type: 'save', store: rows }] });
  const [x, y] = [
    ['instance.x', 1],
    ['instance.y', 2],
  ];
  const id = await api.draft({ id: 'a', eval: [entry(x, y)] });
  const page = await open(`/workflows/${id}?${FIRST}`);
  await write(field(panel(page), 'Value').last(), '["half');
  await button(page, 'Remove value 1').click();
  await actionsOf(id).toEqual(entry(y).actions);
  await field(panel(page), 'Value').press('End');
  await saveElsewhere(page, id, step('z', offers('a')), { id: 'a', eval: [{ actions: [returns(1)] }, entry(x, y)] });
  await card(page, 'z').waitFor();
  await page.keyboard.insertText('"]');
  await draftOf(id).toMatchObject({ steps: [{}, { eval: [{}, entry(x, ['instance.y', ['half']])] }] });
});

test('unfinished text stays with its tab while that is open, and passes to the next one afterwards', async () => {
  const id = await api.draft(step('a', returns(1), returns(2)));
  const page = await open(`/workflows/${id}?${FIRST}`);
  await write(field(page, 'Body'), '{half');
  const other = await page.context().newPage();
  await other.goto(`/workflows/${id}?${FIRST}`);
  await textOf(field(other, 'Body')).toBe('1');
  await page.close();
  await button(other, 'Move later').click();
  await actionsOf(id).toEqual([returns(2), returns(1)]);
  await other.reload();
  await textOf(field(other, 'Body')).toBe('{half');
  expect(new URL(other.url()).searchParams.get('part')).toBe('/eval/0/actions/1');
});

test('an action goes to the condition for which its dialog was opened, though another editor has moved that', async () => {
  const [own, other] = [1, 2].map((body) => ({ conditions: [], actions: [returns(body)] }));
  const id = await api.draft({ id: 'a', eval: [own] });
  const page = await open(`/workflows/${id}`);
  await button(card(page, 'a'), 'Add action').click();
  await saveElsewhere(page, id, { id: 'a', eval: [other, own] });
  await countOf(page.locator('button', { hasText: 'Add action' })).toBe(2);
  await page.getByRole('menuitem', { name: /^End/ }).click();
  await draftOf(id).toMatchObject({ steps: [{ eval: [other, { actions: [returns(1), { type: 'end' }] }] }] });
});

test('a change to a value whose text is unfinished is a clash, and is not overwritten', async () => {
  const id = await api.draft(step('a', returns({ by: 'nobody' })));
  const page = await open(`/workflows/${id}?${FIRST}`);
  await write(field(page, 'Body'), '{"by": "B');
  await saveElsewhere(page, id, { ...step('a', returns({ by: 'A' })), name: 'Changed' });
  await card(page, 'Changed').waitFor();
  await page.keyboard.insertText('"}');
  await button(page, 'Compare and choose').click();
  await textOf(dialog(page)).toMatch(/- +"by": "A"\n\+ +"by": "B"/);
  await saveState(page).toBe('Not saved');
  await actionsOf(id).toEqual([returns({ by: 'A' })]);
  await button(page, 'Save choices').click();
  await actionsOf(id).toEqual([returns({ by: 'B' })]);
});

test.each([
  ['has arrived', true],
  ['has not arrived yet', false],
])("undo leaves a step in which another editor's action %s", async (_name, arrived) => {
  const id = await api.draft(step('a'));
  const page = await open(`/workflows/${id}?dialog=step`);
  await field(page, 'Step name').fill('New');
  await button(dialog(page), 'Add step').click();
  await draftOf(id).toMatchObject({ steps: [{}, { id: 'new' }] });
  await saveState(page).toBe('Saved');
  const steps = [step('a'), { ...step('new', returns(1)), name: 'New' }];
  if (!arrived) await page.evaluate(() => Object.defineProperty(document, 'hidden', { value: true }));
  await saveElsewhere(page, id, ...steps);
  if (arrived) await button(card(page, 'New'), /^Return/).waitFor();
  await button(page, 'Undo').click();
  await textOf(page.getByRole('alert')).toContain('That edit was not undone');
  await saveState(page).toBe('Saved');
  await draftOf(id).toEqual({ name: 'Test', steps });
  expect(await button(page, 'Redo').isDisabled()).toBe(true);
});

test('a line that is pasted from a spreadsheet is stored without its line break', async () => {
  const id = await api.draft(step('a', saves({ 'instance.n': 1 })));
  const page = await open(`/workflows/${id}?${FIRST}`);
  const input = field(panel(page), 'Value');
  await input.press('ControlOrMeta+a');
  await input.evaluate((element) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData('text/plain', '+61412345678\r\n');
    element.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
  });
  await actionsOf(id).toEqual([saves({ 'instance.n': '+61412345678' })]);
});
