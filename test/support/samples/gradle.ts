import { maven, SHORT_JVM } from './maven.ts';
import type { Sample } from './sample.ts';

const inModule = (path: string): Record<string, string> => ({ [`cart/${path}`]: maven.files[path] });

export const gradle: Sample = {
  name: 'Gradle',
  needs: ['java'],
  source: `cart/${maven.source}`,
  title: maven.title,
  files: {
    'gradle.properties': `org.gradle.jvmargs=${SHORT_JVM}\n`,
    'settings.gradle': "rootProject.name = 'shop'\ninclude 'cart'\n",
    'cart/build.gradle': `plugins { id 'java' }
repositories { mavenCentral() }
dependencies { testImplementation 'junit:junit:4.13.2' }
`,
    ...inModule(maven.source),
    ...inModule('src/test/java/shop/CartTest.java'),
  },
};
