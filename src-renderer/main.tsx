import './ui/base.css';
import { createRoot } from 'react-dom/client';
import { Frame } from './frame/frame.tsx';
import './settings/settings-store.ts';

createRoot(document.getElementById('root') as HTMLElement).render(<Frame />);
