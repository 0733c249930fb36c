import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';

/** Shared by all tests and kept between their runs, so that each tool is installed once. */
export const TOOLCHAINS_DIR = join(tmpdir(), `sprintwright-test-toolchains-${userInfo().uid}`);
