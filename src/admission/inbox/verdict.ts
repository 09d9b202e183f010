// Whether Cloudflare vouches for an email's sender. It says so in a header, and a sender can write headers too, so
// what counts is where the header stands: Cloudflare puts its own above all that it received.

import type { Header } from 'postal-mime';
import { plainAddress } from '../../language/messages/received.ts';

/** Cloudflare's `Received` ends with these words, after whatever the sending server chose to call itself. */
const RECEIVED_BY_CLOUDFLARE = /\sby\s+(?:cloudflare-email\.net|(?:email|mx)\.cloudflare\.net)\s/i;
const CLOUDFLARES_RESULTS = /^mx\.cloudflare\.net(?:\s+1)?\s*;/i;
/** The other headers that Cloudflare writes above its authentication results. */
const BETWEEN = /^(?:arc-.+|received-spf|dkim-signature|return-path)$/;

function cloudflaresResults(headers: Header[]): string | undefined {
  const [received, results] = headers.filter(({ key }) => !BETWEEN.test(key));
  if (received?.key !== 'received' || !RECEIVED_BY_CLOUDFLARE.test(received.value)) return undefined;
  return results?.key === 'authentication-results' && CLOUDFLARES_RESULTS.test(results.value)
    ? results.value
    : undefined;
}

/** `senders` is every address in every From header. DMARC speaks for one domain, so there must be just one. */
export function passedDmarc(headers: Header[], senders: string[]): boolean {
  const results = cloudflaresResults(headers)?.split(';') ?? [];
  // The results quote the envelope, in which a sender could spell out a second verdict.
  const [verdict = '', ...others] = results.filter((result) => /^\s*dmarc\s*=/i.test(result));
  const domain = /^\s*dmarc=pass\s(?:.*\s)?header\.from=(\S+)/is.exec(verdict)?.[1];
  const [sender = ''] = senders;
  if (!domain || others.length > 0 || senders.length !== 1 || sender.split('@').length !== 2) return false;
  return plainAddress(sender).endsWith(plainAddress(`@${domain}`));
}
