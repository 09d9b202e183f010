// The API key that this browser is signed in with. All its tabs share it.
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

/** A late answer to a call that was made with an earlier key says nothing about the present one. */
export function keyWasRefused(key: string | null): void {
  if (key !== null && key === localStorage.getItem(STORED_KEY)) signOut(true);
}

export function followOtherTabs(): void {
  function follow(): void {
    const key = localStorage.getItem(STORED_KEY);
    if (key !== useSession.getState().key) useSession.setState({ key, refused: false });
  }
  // A page that Back brings out of the browser's cache has missed what happened meanwhile.
  for (const name of ['storage', 'pageshow']) window.addEventListener(name, follow);
}

/** What one key could see must not stay on show for the next. */
export function onKeyChange(forget: () => void): void {
  useSession.subscribe((session, before) => session.key !== before.key && forget());
}

export function forgetAtSignOut<State>(store: StoreApi<State>): void {
  onKeyChange(() => store.setState(store.getInitialState(), true));
}
