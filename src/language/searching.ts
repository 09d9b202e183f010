// How names are searched and sorted, the same way in the API and in the console.

const ACCENTS = /[\u0300-\u036f]/g;
/** Letters that Unicode does not take apart into a base and an accent, and the sigma that ends a word. */
const PLAIN: Record<string, string> = { ø: 'o', ł: 'l', đ: 'd', ħ: 'h', ς: 'σ' };

/** Without letter case, accents or spare spaces. Going through upper case makes "ß" and "ss" the same. */
export function fold(text: string): string {
  const lower = text.normalize('NFKD').toLowerCase().toUpperCase().toLowerCase();
  return lower
    .replace(ACCENTS, '')
    .replace(/[øłđħς]/g, (letter) => PLAIN[letter] ?? letter)
    .replace(/\s+/g, ' ')
    .normalize('NFC')
    .toWellFormed()
    .trim();
}

/** Made at its first use, since making it slows the start of the Worker. */
let collator: Intl.Collator | undefined;

/** As in a dictionary, and with numbers by their size: "apple", "Éclair", "Step 2", "Step 10". */
export function compareText(one: string, other: string): number {
  collator ??= new Intl.Collator('en', { numeric: true });
  return collator.compare(one, other);
}

export function compareNames(one: string, other: string): number {
  return compareText(one.trim(), other.trim());
}
