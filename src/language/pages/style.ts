/** For every page that a person is shown. Its colours follow the `color-scheme` of whatever is around it. */
export const PAGE_STYLE = `
.page { box-sizing: border-box; max-width: 36rem; margin: 0 auto; padding: 1.5rem 1.25rem; background: Canvas;
  color: CanvasText; font: 17px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0 0 1rem; font-size: 1.45em; line-height: 1.25 }
h1, p, dd { white-space: pre-line }
textarea, [type=text], [type=email] { unicode-bidi: plaintext }
dl { margin: 1.25rem 0; border-top: 1px solid #8886 }
dt { padding-top: .5rem }
dd { margin: 0; padding-bottom: .5rem; border-bottom: 1px solid #8886 }
dt, .hint, .limit { font-size: .9em; color: light-dark(#545b5e, #b4bcbf) }
label { font-weight: 600 }
.field, form > label { display: block; margin: 1.25rem 0 }
.field p { margin: .1rem 0 }
input:not([hidden]), select, textarea { display: block; box-sizing: border-box; width: 100%; min-height: 2.75rem;
  margin: .3rem 0 0; padding: .5rem .6rem; border: 1px solid #858585; border-radius: .4rem; background: Canvas;
  color: inherit; font: inherit; font-weight: 400 }
textarea { resize: vertical }
textarea[spellcheck], pre { font-family: ui-monospace, monospace; white-space: pre-wrap }
.tick { display: flex; gap: .7rem; align-items: center }
.tick input { flex: none; width: 1.5rem; min-height: 1.5rem; margin: 0; accent-color: #0f6b66 }
.tick label { padding: .5rem 0 }
.buttons { display: flex; flex-wrap: wrap; gap: .75rem; margin-top: 1.5rem }
.buttons button { flex: 1 1 9rem }
button { min-height: 3rem; padding: .6rem 1.4rem; border: 1px solid #2f948d; border-radius: .4rem; background: #0f6b66;
  color: #fff; font: inherit; font-weight: 600; cursor: pointer; touch-action: manipulation }
button + button { border-color: #858585; background: Canvas; color: inherit }
:focus-visible { outline: 3px solid CanvasText; outline-offset: 2px }
.error, .problems a { font-weight: 600; color: light-dark(#b3261e, #ffb4ab) }
.problems, .page [aria-invalid] { border: 2px solid #e0483e }
.problems { padding: 0 1rem; border-radius: .4rem }
.problems ul { padding-inline-start: 1.1rem }
.problems li { margin: .4rem 0 }
`;
