import type { Sample } from './sample.ts';

/** These builds end before the optimising compiler has paid for itself. */
export const SHORT_JVM = '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC';

export const maven: Sample = {
  name: 'Maven',
  needs: ['mvn'],
  source: 'src/main/java/shop/Cart.java',
  title: 'addsPrices',
  files: {
    '.mvn/jvm.config': SHORT_JVM,
    'pom.xml': `<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>shop</groupId>
  <artifactId>cart</artifactId>
  <version>1.0</version>
  <properties>
    <maven.compiler.source>11</maven.compiler.source>
    <maven.compiler.target>11</maven.compiler.target>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>
  <dependencies>
    <dependency>
      <groupId>junit</groupId>
      <artifactId>junit</artifactId>
      <version>4.13.2</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
`,
    'src/main/java/shop/Cart.java': `package shop;

public class Cart {
  public static int add(int a, int b) { return a + b; }
}
`,
    'src/test/java/shop/CartTest.java': `package shop;

import static org.junit.Assert.assertEquals;

import org.junit.Test;

public class CartTest {
  @Test public void addsPrices() { assertEquals(3, Cart.add(1, 2)); }
}
`,
  },
};
