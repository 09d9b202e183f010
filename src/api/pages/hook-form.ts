import { html, page } from './pages.ts';

// A plain form can send neither PUT and DELETE nor headers. The same form within a second of the last press is the
// second half of a double tap, or a held Enter, and is not sent.
const SCRIPT = `
const form = document.querySelector('form');
const button = document.querySelector('button');
const output = document.querySelector('pre');
let last = {};
button.addEventListener('click', (event) => event.detail > 1 && event.preventDefault());
form.addEventListener('submit', async (event) => {
  event.preventDefault();
  const { verb, headers, body } = Object.fromEntries(new FormData(form));
  const press = { form: JSON.stringify([verb, headers, body]), time: event.timeStamp };
  const isRepeat = press.form === last.form && press.time - last.time < 1000;
  last = press;
  if (isRepeat || button.ariaDisabled) return;
  button.ariaDisabled = 'true';
  output.textContent = 'Sending…';
  try {
    const pairs = headers.split('\\n').filter((line) => line.trim()).map((line) => {
      const colon = line.indexOf(':');
      if (colon < 1) throw new Error('Write each header as "Name: value", not "' + line + '".');
      return [line.slice(0, colon).trim(), line.slice(colon + 1).trim()];
    });
    const response = await fetch(location.href, { method: verb, headers: pairs, body, credentials: 'omit' });
    output.textContent = response.status + '\\n' + (await response.text());
  } catch (error) {
    output.textContent = error.message;
  }
  button.ariaDisabled = null;
});`;

export function hookForm(name: string, methods: readonly string[]): Response {
  const options = methods.filter((method) => method !== 'GET').map((method) => html`<option>${method}</option>`);
  const form = html`<p>Opening this page starts nothing. Sending the form starts <strong>${name}</strong> for real.</p>
<form>
<label>Method<select name="verb">${options}</select></label>
<label>Headers, one on each line<textarea name="headers" rows="3" spellcheck="false">Content-Type: application/json</textarea></label>
<label>Body<textarea name="body" rows="8" spellcheck="false">{}</textarea></label>
<button>Send test request</button>
</form>
<pre role="status"></pre>`;
  return page('Test this webhook', form, { script: SCRIPT });
}
