import { z } from 'zod';
import { json } from './variable-kinds.ts';

const FORM = 'must be like {"acme/app": ["acme/library"]}';
const ownerOf = (fullName: string): string | undefined => fullName.toLowerCase().split('/')[0];

/** The private repositories that each repository, or with `OWNER/*` all of an owner's, may have as submodules. */
export const Submodules = json
  .pipe(
    z.record(
      z.string().regex(/^[\w-]+\/([\w.-]+|\*)$/),
      z.array(z.string().regex(/^[\w-]+\/[\w.-]+$/, FORM), FORM),
      FORM,
    ),
  )
  .refine(
    (lent) => Object.entries(lent).every(([to, names]) => names.every((name) => ownerOf(name) === ownerOf(to))),
    'a repository and its private submodules must have the same owner',
  );
