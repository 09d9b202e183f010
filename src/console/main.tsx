import './styles/index.css';
import { createRoot } from 'react-dom/client';
import { queries } from './api/queries.ts';
import { followOtherTabs, onKeyChange } from './api/session.ts';
import { App } from './shell/app.tsx';
import { signInFromLink } from './shell/key-link.ts';
import { setTheme, useTheme } from './shell/theme.ts';
import { ignoreSecondPresses } from './ui/second-press.ts';

ignoreSecondPresses();
followOtherTabs();
window.addEventListener('hashchange', signInFromLink);
onKeyChange(() => queries.clear());
setTheme(useTheme.getState());

const root = document.getElementById('root');
// Nothing is drawn with a key that the link is about to replace.
void signInFromLink().then(() => root && createRoot(root).render(<App />));
