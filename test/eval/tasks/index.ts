import { bugs } from './bugs.ts';
import { features } from './features.ts';
import { longWork } from './long-work.ts';
import { questions } from './questions.ts';
import { refactors } from './refactors.ts';

export const tasks = [...bugs, ...features, ...refactors, ...longWork, ...questions];
