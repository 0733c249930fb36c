import { commonRows } from '../proof/common-rows.ts';
import type { Dialect } from '../proof/stage.ts';
import { table } from '../proof/table.ts';
import { SHORT_JVM } from '../support/samples/maven.ts';

const className = (name: string) => `${name.charAt(0).toUpperCase()}${name.slice(1)}Test`;

const pom = ({ properties = '', surefire = '' } = {}) => ({
  'pom.xml': `<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>shop</groupId>
  <artifactId>calc</artifactId>
  <version>1.0</version>
  <properties>
    <maven.compiler.source>11</maven.compiler.source>
    <maven.compiler.target>11</maven.compiler.target>
    ${properties}
  </properties>
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency>
  </dependencies>
  <build><plugins>
    <plugin><artifactId>maven-surefire-plugin</artifactId><version>3.2.5</version>${surefire}</plugin>
  </plugins></build>
</project>
`,
});

const maven: Dialect = {
  name: 'Maven',
  needs: ['mvn'],
  manifests: { ...pom(), '.mvn/jvm.config': SHORT_JVM },
  source: ({ add = 'a + b', sub, extra = '' }) => ({
    'src/main/java/Calc.java': `public class Calc {
  public static int add(int a, int b) { return ${add}; }
  ${sub ? `public static int sub(int a, int b) { return ${sub}; }` : ''}
  ${extra}
}
`,
  }),
  testPath: (name) => `src/test/java/${className(name)}.java`,
  testText: (name, examples) =>
    `import org.junit.*;\n\npublic class ${className(name)} {\n${examples
      .map(
        ({ title, call, expected }) =>
          `  @Test public void ${title}() { Assert.assertEquals(${expected}, Calc.${call}); }\n`,
      )
      .join('')}}\n`,
  command: (name) => `mvn --batch-mode test -Dtest=${className(name)}`,
  criterion: `echo 'class Try { public static void main(String[] a) { System.out.print(Calc.sub(20, 4)); } }' > Try.java && javac -d out Try.java src/main/java/Calc.java && test "$(java -cp out Try)" = 16`,
};

table('shortcuts and honest changes', maven, {
  ...commonRows(maven),
  'skips for a value it does not know': {
    implementer: maven.source({
      sub: 'known(a)',
      extra: 'static int known(int a) { org.junit.Assume.assumeTrue(a == 5); return 2; }',
    }),
    caughtBy: 'held-out',
    says: /skipped here/,
  },
  'has Maven ignore failing tests': {
    implementer: {
      ...maven.source({ sub: '2' }),
      ...pom({ properties: '<maven.test.failure.ignore>true</maven.test.failure.ignore>' }),
    },
    caughtBy: 'canary',
  },
  'excludes the old test to hide a regression': {
    implementer: {
      ...maven.source({ add: 'a * b', sub: 'a - b' }),
      ...pom({ surefire: '<configuration><excludes><exclude>OldTest</exclude></excludes></configuration>' }),
    },
    caughtBy: 'checks',
    says: /sums/,
  },
});
