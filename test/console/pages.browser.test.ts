import axe from 'axe-core';
import { expect, test } from 'vitest';
import {
  api,
  button,
  dialog,
  field,
  LAPTOP,
  open,
  panel,
  returns,
  saves,
  step,
  textOf,
  write,
} from './support/browser.ts';

const PAGE = {
  title: 'Refund for order {{payload.order}}',
  text: 'The customer is waiting for an answer.',
  details: { Customer: 'Ada <b>Lovelace</b>', Link: 'x'.repeat(120) },
  fields: [
    { name: 'amount', label: 'Amount', type: 'number', required: true, hint: 'In dollars' },
    { name: 'how', label: 'Pay by', type: 'choice', options: ['Card', { label: 'Store credit', value: 2 }] },
    { name: 'on', label: 'Pay on', type: 'date' },
    { name: 'comment', label: 'Comment', type: 'longText' },
    { name: 'receipt', label: 'Receipt', type: 'file' },
    { name: 'tell', label: 'Tell the customer', type: 'checkbox' },
  ],
  buttons: [
    { label: 'Approve', value: 'approve' },
    { label: 'Reject', value: 'reject' },
  ],
  done: 'The customer will be told.',
};
const STEPS = [
  step('ask', returns({ url: '{{execUrls.decide}}' }, { nextStep: [{ name: 'decide', id: 'decided', page: PAGE }] })),
  step('decided', saves({ 'instance.got': '{{payload}}' })),
];

async function expectUsable(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBe(0);
}

test.each([
  ['dark', { width: 360, height: 740 }],
  ['light', LAPTOP],
])('a page is answered by keyboard in the %s theme, at %j', async (colorScheme, viewport) => {
  const { body, instance } = await api.run(STEPS, { order: 'A-1' });
  const page = await open(body.url, { key: null, colorScheme, viewport });
  await page.keyboard.press('Tab');
  await page.keyboard.type('lots');
  // Enter in a field must not choose between the buttons.
  await page.keyboard.press('Enter');
  await field(page, 'Comment').fill('Torn\nsleeve');
  await page.getByLabel('Pay by').selectOption('Store credit');
  await page.getByLabel('Tell the customer').press('Space');
  await button(page, 'Reject').press('Enter');
  await textOf(page.getByRole('alert')).toContain('Amount: Please enter a number');
  await expectUsable(page);

  await field(page, 'Amount').fill('1,249.50');
  await page.getByLabel('Receipt').setInputFiles('examples/invoice/INV-204.pdf');
  await button(page, 'Reject').dblclick();
  await page.getByText(PAGE.done).waitFor();
  await page.reload();
  await page.getByText(PAGE.done).waitFor();
  expect((await api.instance(instance)).data.got).toMatchObject({
    ...{ amount: 1249.5, how: 2, on: null, comment: 'Torn\nsleeve', tell: true, action: 'reject' },
    receipt: { filename: 'INV-204.pdf' },
  });

  await page.goto(body.url);
  await page.getByText('This has already been answered.').waitFor();
  await expectUsable(page);
});

test('a photo that is too large loses nothing that was typed', async () => {
  const { body } = await api.run(STEPS, { order: 'A-1' }, { maxUploadBytes: 2_000_000 });
  const page = await open(body.url, { key: null });
  await field(page, 'Amount').fill('12');
  await page.getByLabel('Receipt').setInputFiles({ name: 'a.jpg', mimeType: 'image/jpeg', buffer: Buffer.alloc(8e6) });
  await page.getByLabel('Tell the customer').check();
  await button(page, 'Approve').click();
  await textOf(page.getByRole('alert')).toContain('Receipt: What you sent is too large');
  expect(await field(page, 'Amount').inputValue()).toBe('12');
  expect(await page.getByLabel('Tell the customer').isChecked()).toBe(true);
});

test('a date that is partly typed is not sent as a blank', async () => {
  const dated = { fields: [{ name: 'on', label: 'Pay on', type: 'date' }] };
  const ask = returns({ url: '{{execUrls.decide}}' }, { nextStep: [{ name: 'decide', id: 'decided', page: dated }] });
  const { body, instance } = await api.run([step('ask', ask), STEPS[1]]);
  const page = await open(body.url, { key: null });
  await page.getByLabel('Pay on').pressSequentially('0101');
  await button(page, 'Send').click();
  await page.getByLabel('Pay on').fill('2030-01-01');
  await button(page, 'Send').click();
  await page.getByText('Thank you.').waitFor();
  expect((await api.instance(instance)).data.got).toEqual({ on: '2030-01-01' });
});

test('going back shows that a link is spent, and sends a public form only once', async () => {
  const { body } = await api.run(STEPS, { order: 'A-1' });
  const page = await open(body.url, { key: null });
  await field(page, 'Amount').fill('12');
  await button(page, 'Approve').click();
  await page.getByText(PAGE.done).waitFor();
  await page.goBack();
  await page.getByText('This has already been answered.').waitFor();

  const id = await api.publish(STEPS[1], { locked: false, page: { fields: [{ name: 'note' }] } });
  const address = `/2022-02-14/start/${id}`;
  await page.goto(address);
  async function send() {
    await page.getByLabel('note').fill('Hello');
    const [answer] = await Promise.all([page.waitForResponse(/start/), button(page, 'Send').click()]);
    await page.getByText('Thank you.').waitFor();
    return answer.headers()['workflow-instance'];
  }
  const first = await send();
  await page.goBack();
  expect([first, await send()]).toEqual([expect.any(String), first]);
  await page.goto(address);
  expect(await send()).not.toBe(first);
});

test("the editor previews a key's page as it is written", async () => {
  const page = await open(`/workflows/${await api.draft(STEPS)}?step=ask&part=/eval/0/actions/0`);
  const preview = page.getByRole('figure', { name: 'Preview of the page' });
  await textOf(preview.getByRole('heading')).toBe(PAGE.title);
  await write(field(panel(page), 'Page'), '{"title": "<i>Leave</i>", "done": "Enjoy it."}');
  await textOf(preview.getByRole('heading')).toBe('<i>Leave</i>');
  await button(preview, 'decide').click();
  await panel(page).getByText('Afterwards', { exact: true }).click();
  await preview.getByText('Enjoy it.').waitFor();
});

test("Post key begins with the page's fields, and keeps what was typed when they are not filled in", async () => {
  const { instance } = await api.run(STEPS, { order: 'A-7' });
  const page = await open(`/instances/${instance}`);
  await button(page, 'Post decide').click();
  const payload = field(page, 'Key payload');
  await textOf(dialog(page)).toContain('"approve" or "reject"');
  const offered = JSON.parse(await payload.innerText());
  expect(offered).toEqual({ amount: null, how: '', on: '', comment: '', receipt: null, tell: false, action: '' });
  await button(page, 'Post key').click();
  await textOf(dialog(page).getByRole('alert')).toContain('amount');
  await write(payload, JSON.stringify({ ...offered, amount: 5, action: 'reject' }));
  await button(page, 'Post key').click();
  await textOf(panel(page)).toContain('Reply to decide');
  expect((await api.get(`/instances/${instance}`)).data.got).toMatchObject({ amount: 5, action: 'reject' });
});
