export { recoverLog as repairLog } from './recovery.ts';
