import * as z from 'zod';

// Zod compiles each schema at its first use. A command uses most of them only a few times, so that would not pay.
// A schema reads this when it is made, so this file is imported first.
z.config({ jitless: true });
