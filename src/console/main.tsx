import './styles/index.css';
import { createRoot } from 'react-dom/client';
import { queries } from './api/queries.ts';
import { onKeyChange, signInFromLink } from './api/session.ts';
import { App } from './shell/app.tsx';
import { setTheme, useTheme } from './shell/theme.ts';
import { ignoreSecondPresses } from './ui/second-press.ts';

ignoreSecondPresses();
signInFromLink();
window.addEventListener('hashchange', signInFromLink);
onKeyChange(() => queries.clear());
setTheme(useTheme.getState());

const root = document.getElementById('root');
if (root) createRoot(root).render(<App />);
