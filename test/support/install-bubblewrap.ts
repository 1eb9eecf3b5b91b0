import { messageOf } from '#shared/errors.ts';
import { ensureBubblewrap } from '../../build/linux-libraries.ts';

export function setup() {
  try {
    if (process.platform === 'linux') ensureBubblewrap();
  } catch (error) {
    console.warn(`The tests that need bubblewrap cannot run. ${messageOf(error)}`);
  }
}
