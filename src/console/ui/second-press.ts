// Keeps a double click, a double tap, and a held or doubled Enter from acting twice. It listens on the window, because
// by the time of the second press the first may be done, and any other control may have come under the pointer or the focus.

/** Two taps or two Enters this close together are one intention. For a mouse, the system's own setting decides. */
const DOUBLE_MS = 500;
const FINGER_PX = 24;

const CONTROLS = 'button, a[href], label, select, [role=menuitem], [type=checkbox], [type=radio], [type=file]';

/** A control `repeats` if it is meant to be pressed many times in a row, as Undo is. It says so with `data-repeats`. */
type Kind = 'acts' | 'repeats' | 'other';

function targetOf(event: Event): Element {
  // The code editors are in shadow roots, which hide the true target.
  const [target] = event.composedPath();
  return target instanceof Element ? target : document.body;
}

function kindOf(target: Element): Kind {
  if (target.closest('[data-repeats]')) return 'repeats';
  return target.closest(CONTROLS) ? 'acts' : 'other';
}

function swallow(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** Only two presses on text, or two on a control that repeats, get through. So a double click still selects a word. */
function isUnwanted(first: Kind, second: Kind): boolean {
  return first === 'acts' || first !== second;
}

function guardPointer(): void {
  let first: Kind = 'other';
  let pressed: Kind = 'other';
  let lastTap: PointerEvent | null = null;
  let isDoubleTap = false;
  let swallowing = false;
  let lastLabel: Element | null = null;

  // Not every phone counts taps in `detail`.
  function onPointerDown(event: PointerEvent): void {
    const tap = event.pointerType === 'touch' ? event : null;
    isDoubleTap =
      tap !== null &&
      lastTap !== null &&
      tap.timeStamp - lastTap.timeStamp < DOUBLE_MS &&
      Math.hypot(tap.clientX - lastTap.clientX, tap.clientY - lastTap.clientY) < FINGER_PX;
    lastTap = tap;
    swallowing = false;
    pressed = kindOf(targetOf(event));
  }

  function onMouseDown(event: MouseEvent): void {
    // The tick boxes of a list are less than a finger apart, and people tick one after another quickly.
    const label = targetOf(event).closest('label');
    const isNextBox = label !== null && lastLabel !== null && label !== lastLabel;
    lastLabel = label;
    if ((event.detail > 1 || isDoubleTap) && !isNextBox) swallowing = isUnwanted(first, pressed);
    else first = pressed;
    if (swallowing) swallow(event);
  }

  // The browser cancels a touch that becomes a scroll. It was no tap, so the next tap is a first one.
  function onPointerCancel(): void {
    lastTap = null;
  }

  window.addEventListener('pointerdown', onPointerDown, true);
  window.addEventListener('pointercancel', onPointerCancel, true);
  window.addEventListener('mousedown', onMouseDown, true);
  // A click that comes from the keyboard has a `detail` of 0.
  for (const name of ['click', 'dblclick'] as const)
    window.addEventListener(name, (event) => swallowing && event.detail > 0 && swallow(event), true);
}

/** What a key does where it is pressed. Enter in a field of one line sends its form, and Ctrl+Enter runs a test. */
function kindOfKey(event: KeyboardEvent): Kind {
  const target = targetOf(event);
  if (event.key === ' ') return kindOf(target);
  if (event.key !== 'Enter') return 'other';
  if (event.ctrlKey || event.metaKey) return 'acts';
  if (target.matches('textarea, [contenteditable=true]')) return 'other';
  return kindOf(target) === 'repeats' ? 'repeats' : 'acts';
}

function guardKeys(): void {
  let last: { key: string; kind: Kind; time: number } | null = null;

  function onKeyDown(event: KeyboardEvent): void {
    const { key, repeat, timeStamp: time } = event;
    const kind = kindOfKey(event);
    const first = last?.key === key && (repeat || time - last.time < DOUBLE_MS) ? last.kind : null;
    // A held Escape would close one dialog after another.
    const unwanted = key === 'Escape' ? repeat : first !== null && isUnwanted(first, kind);
    if (unwanted) swallow(event);
    last = event.isComposing ? null : { key, kind: first && unwanted ? first : kind, time };
  }

  window.addEventListener('keydown', onKeyDown, true);
  // Whatever else the person does in between shows that the next press is meant.
  const forget = (): void => {
    last = null;
  };
  for (const name of ['pointerdown', 'input']) window.addEventListener(name, forget, true);
}

export function ignoreSecondPresses(): void {
  guardPointer();
  guardKeys();
}
