import * as z from 'zod';
import { checkPattern, findLines } from '../../workspace/search/find-lines.ts';
import { searchArea } from '../../workspace/search/search-area.ts';
import { defineTool } from '../tool.ts';
import { planSearch } from './run-search.ts';

const input = z.strictObject({
  pattern: z.string().min(1).max(10_000),
  path: z.string().optional(),
  glob: z.string().max(1000).optional(),
  context: z.int().min(0).optional(),
});

export const grepTool = defineTool({
  name: 'grep',
  description: 'Search file contents by regex; (?i) ignores case. Skips ignored files.',
  routerHint: 'Search the contents of files for a name or text.',
  pure: true,
  input,
  plan(query, context) {
    checkPattern(query.pattern);
    const named = searchArea(context.workspace, query.path ?? '.', query.glob);
    return planSearch(context, query.pattern, named, (area, options) => findLines(query, area, options));
  },
});
