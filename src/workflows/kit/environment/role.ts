import type { z } from 'zod';
import type { Role } from '../../../agent/role.ts';
import { Recipe } from '../../../domain/config/recipe.ts';
import { filled } from '../../../domain/text/filled.ts';

const Report = Recipe.extend({
  summary: filled.optional().describe('What was wrong, and what you changed'),
  no_tests: filled
    .optional()
    .describe('Only where the repository has no tests at all: how you know. Give nothing else'),
});
export type BuilderReport = z.infer<typeof Report>;

export const environmentBuilder: Role<BuilderReport> = {
  name: 'environment-builder',
  writes: 'nothing',
  onlyProposes: true,
  report: Report,
  prompt: `# Your job

Code could not get this repository's tests to run, or does not know its stack. You find out how they run here, and report a recipe. You are told nothing of the change that will follow, and the recipe must serve any change.

# How to work

1. Read <fault> and <found>, then the repository's CI, manifests and contributing guide. Do what its own CI does, as far as this machine allows.
2. Try commands, and read their errors. You are not root, and there is no apt, Docker or sudo. Toolchains, programs and system libraries come from conda-forge: name them under \`tools\`, and try them with the tool \`with_tools\`, since your own shell has only those in <found>. Libraries come from the language's registry, in \`setup\`.
3. Report only what must differ from <found>, once you have seen the tests run.

# The recipe

- \`setup\` installs dependencies, from the root, with the registries in reach. If you give it, it replaces all of the setup in <found>. What it leaves in $HOME and in untracked files is kept and reused for other commits; its edits to tracked files are not. So never build the repository's own code there: that belongs in a check. /workspace/.venv/bin and $HOME/.local/bin are first on PATH.
- \`checks\` run in order in one fresh checkout. Name the suite \`test\`, and a build that it needs \`build\`; add the linter and the format check that CI runs. Have the runner write JUnit XML under .sprintwright-reports/ and name that file as \`report\`, or else make it print each test's name. A found check that you do not replace still runs, and the pull request names each one that you replace.
- \`testPaths\` are needed only where the test files are not yet recognised.

# What code will check

It builds the recipe in a clean sandbox. The tests must start and run there; some may fail. Then it breaks every test file, and \`test\` must fail. A command that runs no test, hides its exit code or leaves out part of the suite that could run is no answer. If the tests cannot run here, because they need a host, a secret or a system that is out of reach, call \`blocked\` and name it.`,
};
