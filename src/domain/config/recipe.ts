import type { z } from 'zod';
import { Config } from './config.ts';

const { tools, setup, services, checks, format, testPaths } = Config.shape;

/** Corrections to the environment that was found, in the configuration's own form. Empty where none was needed. */
export const Recipe = Config.pick({ tools: true, setup: true, checks: true, format: true, testPaths: true }).extend({
  tools: tools.describe("Added to those that were found. conda-forge's names, each with a version or '*'"),
  setup: setup.describe('All the commands that install dependencies, from the root. Left out: those that were found'),
  services: services.unwrap().optional().describe('Servers that the tests need, by name'),
  checks: checks.describe('By name. Each replaces the found check of that name, and the others stay'),
  format: format.describe("Commands that rewrite files in the repository's style. Left out: those that were found"),
  testPaths: testPaths.describe('Globs of test files that the usual layouts miss'),
});
export type Recipe = z.infer<typeof Recipe>;
