import { json, type Sample } from './sample.ts';

/** PHPUnit is the machine's, so that Composer needs no registry. */
export const php: Sample = {
  name: 'PHPUnit',
  needs: ['composer', 'phpunit'],
  source: 'src/Cart.php',
  title: 'testAddsPrices',
  files: {
    'composer.json': json({
      require: { php: '^8.0' },
      autoload: { 'psr-4': { 'Shop\\': 'src/' } },
      repositories: [{ 'packagist.org': false }],
    }),
    'phpunit.xml': `<phpunit bootstrap="vendor/autoload.php">
  <testsuites><testsuite name="unit"><directory>tests</directory></testsuite></testsuites>
</phpunit>
`,
    'src/Cart.php': `<?php
namespace Shop;

class Cart {
  public static function add(int $a, int $b): int { return $a + $b; }
}
`,
    'tests/CartTest.php': String.raw`<?php
class CartTest extends PHPUnit\Framework\TestCase {
  public function testAddsPrices(): void { $this->assertSame(3, Shop\Cart::add(1, 2)); }
}
`,
  },
};
