import { create, type StoreApi } from 'zustand';

const STORED_KEY = 'stepwell.v1.key';

export const useSession = create<{ key: string | null; refused: boolean }>(() => ({
  key: localStorage.getItem(STORED_KEY),
  refused: false,
}));

export function signIn(key: string): void {
  localStorage.setItem(STORED_KEY, key);
  useSession.setState({ key, refused: false });
}

export function signOut(refused = false): void {
  localStorage.removeItem(STORED_KEY);
  useSession.setState({ key: null, refused });
}

/** What one key could see must not stay on show for the next. */
export function onKeyChange(forget: () => void): void {
  useSession.subscribe((session, before) => session.key !== before.key && forget());
}

export function forgetAtSignOut<State>(store: StoreApi<State>): void {
  onKeyChange(() => store.setState(store.getInitialState(), true));
}

/** `#key=…` signs in. A fragment never reaches a server, and it leaves the address bar at once. */
export function signInFromLink(): void {
  // Not read as a form, where the + of a base64 key would become a space.
  const key = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('key');
  if (!key) return;
  history.replaceState(null, '', location.pathname + location.search);
  signIn(key);
}
