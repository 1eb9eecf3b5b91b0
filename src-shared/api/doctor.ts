import { takes } from './method.ts';

/** With a `note` Belay works, but not fully. */
export interface Finding {
  subject: string;
  verdict: 'ok' | 'note' | 'FAIL';
  text: string;
}

export const doctorMethods = {
  /** Tries each thing that a run needs, for real. */
  'doctor.run': takes({}).gives<Finding[]>(),
};
