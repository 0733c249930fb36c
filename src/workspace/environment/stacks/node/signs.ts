import type { Signs } from '../../test-results/runner.ts';

const RUNNER_PACKAGE = `(vitest|jest|@jest/globals|mocha|ava|tap|tape|uvu|tsx|ts-node|@playwright/test)(/[^']*)?`;
/** node:test repeats a test file's stderr as TAP comments, and mocha puts a few words before it. */
const START = '^(?:# | *(?:Exception during run: |✖ ERROR: )?)';

export const NODE_SIGNS: Signs = {
  missingCommand: [
    /^npm (error|ERR!) (Missing script|npx canceled|could not determine executable|enoent Could not read package\.json|No workspaces found)/m,
    /^\s?ERR_PNPM_(NO_SCRIPT|NO_IMPORTER_MANIFEST_FOUND|RECURSIVE_EXEC_FIRST_FAIL\s+Command ".*" not found)/m,
    /^(error Command ".*" not found|Usage Error: Couldn't find a script named|node: bad option: )/m,
    new RegExp(`${START}Error.*: Cannot find (package|module) '${RUNNER_PACKAGE}'`, 'm'),
    // What `--import` or `--require` asked for.
    /Cannot find package '.*' imported from \S+\/$|^(# )?- internal\/preload$/m,
    /ERR_UNKNOWN_FILE_EXTENSION/,
  ],
  noTests: [
    /^(Error: )?no tests? specified/im,
    // Nothing required the missing module: it is the file that node was told to run.
    /^#? +requireStack: \[\]$/m,
    /^ {2}✘ (Couldn.t find any files to test|Based on your configuration, .* did not match|No tests found)/m,
  ],
  compileError: [
    new RegExp(
      `${START}(SyntaxError\\b|Error.*: Cannot find (package|module) '|Error \\[ERR_PACKAGE_PATH_NOT_EXPORTED)`,
      'm',
    ),
    /\berror TS\d+: /,
  ],
};
