import { flushSync } from 'react-dom';
import './ui/base.css';
import { createRoot } from 'react-dom/client';
import { Frame } from './frame/frame.tsx';
import { bridge, onPush, onReconnect } from './state/connection.ts';
import { acceptDroppedFolders } from './state/folders.ts';
import { toast } from './state/toast.ts';

onReconnect(() => toast('Belay’s core stopped and was restarted. Nothing was run again.'));
onPush('core.warning', ({ message }) => toast(message, 'broken'));
acceptDroppedFolders();
document.documentElement.dataset.platform = bridge.platform;
const root = createRoot(document.getElementById('root') as HTMLElement);
// Chromium caches the compiled code of only those functions that have run by the end of this script.
flushSync(() => root.render(<Frame />));
