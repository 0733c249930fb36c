import { captured, checksIn, type Stack } from './stack.ts';

export const swift: Stack = {
  name: 'swift',
  manifests: ['Package.swift'],
  lockFiles: ['Package.resolved'],
  runnerConfigs: ['*.xctestplan'],
  testFiles: ['Tests/**', '*Tests.swift'],
  ignored: ['.swiftpm/'],
  products: ['.build/'],
  program: 'swift',

  setup: async (pkg) => [`swift package ${pkg.has('Package.resolved') ? '--force-resolved-versions ' : ''}resolve`],

  checks: async (pkg) => checksIn(pkg, { build: 'swift build', test: 'swift test' }),

  dependencies: (_fileName, text) => captured(text, /\.package\s*\([^)]*?\b(?:url|id):\s*"([^"]+)"/g),
};
