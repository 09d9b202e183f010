// What the command and the console both know of the mock services that `stepwell dev` runs for the examples.
// The Worker imports none of this.

/**
 * Each mock has a host name under this one. No public host ends in `.internal`, so a mock never takes a real service's
 * request, and a deployment that has no mocks refuses the request at once.
 */
export const MOCK_DOMAIN = 'stepwell-mock.internal';

/** Under the API's base path. Only `stepwell dev` answers it. */
export const MOCKS_PATH = '/mocks';

export interface MockFile {
  name: string;
  size: number;
  /** How it begins, or null if it is not text. */
  text: string | null;
}

/** A request or an email that a mock was sent. Long text is cut short. */
export interface MockMessage {
  id: number;
  time: string;
  /** The method and the URL of a request, or the subject of an email. */
  title: string;
  /** The status that the mock answered a request with. An email has null. */
  status: number | null;
  headers: [name: string, value: string][];
  text: string;
  files: MockFile[];
}

export interface MockMessages {
  /** Newest first. */
  items: MockMessage[];
  /** How many are kept, at most. */
  most: number;
}
