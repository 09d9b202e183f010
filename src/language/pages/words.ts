// Every fixed word of a page. A workflow's `words`, and then a page's own, take their place.

/** These are needed only while the form can still be sent. */
export const FORM_WORDS = {
  confirm: 'Confirm',
  once: 'Nothing happens until you press the button. This link works once.',
  send: 'Send',
  optional: '(optional)',
  choose: 'Choose…',
  misfit: 'Nothing has been sent yet. Please check the following.',
  required: 'Please fill this in.',
  tick: 'Please tick this box.',
  text: 'Please enter text.',
  number: 'Please enter a number, such as 1250.50.',
  ambiguous: 'This could be read as two different numbers. Please leave out the thousands separator.',
  email: 'Please enter an email address, such as name@example.com.',
  date: 'Please enter a date, such as 2030-01-31.',
  checkbox: 'This box is either ticked or not.',
  choice: 'Please choose one of the options.',
  file: 'Please attach one file.',
  fileLimit: 'You can attach up to {size}.',
  fileAgain: 'Please attach the file again.',
  button: 'Please press one of the buttons.',
  invalid: "This can't be accepted. {reason}",
  tooLarge: 'What you sent is too large, and nothing has been received. Please try a smaller file.',
} as const;

export const WORDS = {
  ...FORM_WORDS,
  done: 'Thank you. Your answer has been received.',
  spent: 'This link is closed',
  answered: 'This has already been answered.',
  answeredElsewhere: 'This has already been answered through another link.',
  timedOut: 'This timed out before anyone answered.',
  withdrawn: 'This request has been withdrawn.',
  when: 'That happened on {time}.',
  sorry: 'Sorry',
  failed: 'Your answer was received, but something went wrong afterwards.',
  refused: 'Your answer could not be accepted.',
  closed: 'This form is not taking answers at the moment.',
  busy: 'This could not be done just now. Please try again in a moment.',
} as const;

export type Word = keyof typeof WORDS;
export type Words = Record<Word, string> & { lang?: string; dir?: 'ltr' | 'rtl' };
export type OwnWords = Partial<Words>;

const RIGHT_TO_LEFT = new Set(['Arab', 'Hebr', 'Thaa', 'Nkoo', 'Syrc', 'Adlm', 'Rohg']);

/** Undefined for anything but a language tag, such as `de` or `pt-BR`. */
export function localeOf(lang: unknown): Intl.Locale | undefined {
  if (typeof lang !== 'string' || !/^[a-z]{2,3}(?:-|$)/i.test(lang)) return undefined;
  try {
    return new Intl.Locale(lang);
  } catch {
    return undefined;
  }
}

/** Each set replaces words of those before it. A draft's may hold anything, so only text counts. */
export function wordsOf(...sets: (OwnWords | undefined)[]): Words {
  const given = sets.flatMap((set) => Object.entries(set ?? {})).filter(([, text]) => typeof text === 'string');
  const words: Words = { ...WORDS, ...Object.fromEntries(given) };
  const locale = localeOf(words.lang);
  const dir = words.dir ?? (RIGHT_TO_LEFT.has(locale?.maximize().script ?? '') ? 'rtl' : 'ltr');
  return { ...words, lang: locale?.toString(), dir };
}
