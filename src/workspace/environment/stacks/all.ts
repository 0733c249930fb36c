import { cmake } from './cmake.ts';
import { dart } from './dart.ts';
import { dotnet } from './dotnet.ts';
import { go } from './go.ts';
import { gradle } from './java/gradle.ts';
import { maven } from './java/maven.ts';
import { node } from './node/node.ts';
import { php } from './php.ts';
import { python } from './python/python.ts';
import { ruby } from './ruby.ts';
import { rust } from './rust.ts';
import type { Stack } from './stack.ts';
import { swift } from './swift.ts';

/** Where two stacks share the root, the earlier one's checks get the plain names. */
export const STACKS: Stack[] = [ruby, php, dotnet, node, python, go, rust, maven, gradle, cmake, dart, swift];
