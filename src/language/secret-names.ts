// Stepwell knows a credential by its value. What a caller sends, it can only judge by the name that it comes under.
import type { Json } from './json/json.ts';
import { placeholdersIn } from './template/template.ts';

/** These give a name away wherever they stand in it. */
const PARTS =
  /passw(?:or)?d|passphrase|passcode|secret(?!ar)|token|credential|authori[sz]ation|cookie|signature|(?:api|access|private|signing|encryption|license|licence|auth)_?key|(?:card|cc)_?num|session_?id|(?:security|verification|auth|access)_?code/;
/** These are too short for that: "pin" is in "shipping". */
const WORDS = /(?:^|_)(?:pass|pwd?|pin|otp|totp|cvv|cvc|ssn|jwt|auth|bearer)\d*(?:_|$)/;
/** How the keys of Stripe, GitHub, Slack and AWS begin, and a JSON Web Token. */
const ISSUED = /\b(?:[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|xox[abps]-|AKIA|eyJ[\w-]+\.eyJ)[\w.-]{16}/;

/** Whether a field is named like a password or a token, in camel case or with any separators. */
export function isSecretName(name: string): boolean {
  const words = name
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '_');
  return PARTS.test(words) || WORDS.test(words);
}

/** The name before counts too, so that `card.number` is as secret as `cardNumber`. */
export function isSecretField(outer: string, name: string): boolean {
  return isSecretName(`${outer}_${name}`);
}

/** Whether a template reads such a field. */
export function readsSecretName(template: Json): boolean {
  return placeholdersIn(template).some(({ path }) =>
    path.some((name, at) => isSecretField(path[at - 1] ?? '', name ?? '')),
  );
}

/** Whether a text gives itself away as a secret, as "Bearer abc" and "https://example.com/?token=abc" do. */
export function spellsSecret(text: string): boolean {
  if (ISSUED.test(text) || /^bearer \S{8,}$|:\/\/[^/\s]*:[^/\s]*@/i.test(text)) return true;
  return /[=:]/.test(text) && [...text.matchAll(/([\w-]+)(?:=|"\s*:)/g)].some(([, name = '']) => isSecretName(name));
}
