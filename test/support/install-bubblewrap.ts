export { ensureBubblewrap as setup } from '../../build/linux-libraries.ts';
