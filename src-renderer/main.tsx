import './ui/base.css';
import { createRoot } from 'react-dom/client';
import { acceptDroppedFolders } from './frame/folders.ts';
import { Frame } from './frame/frame.tsx';

acceptDroppedFolders();
createRoot(document.getElementById('root') as HTMLElement).render(<Frame />);
