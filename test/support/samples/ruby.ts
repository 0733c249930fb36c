import type { Sample } from './sample.ts';

const source = 'lib/cart.rb';
const code = { [source]: 'module Cart\n  def self.add(a, b) = a + b\nend\n' };

export const minitest: Sample = {
  name: 'minitest',
  needs: ['bundle'],
  source,
  title: 'test_adds_prices',
  files: {
    ...code,
    Gemfile: "gem 'minitest'\ngem 'rake'\n",
    Rakefile: "require 'rake/testtask'\n\nRake::TestTask.new { |task| task.pattern = 'test/**/*_test.rb' }\n",
    'test/cart_test.rb': `require 'minitest/autorun'
require 'cart'

class CartTest < Minitest::Test
  def test_adds_prices = assert_equal(3, Cart.add(1, 2))
end
`,
  },
};

export const rspec: Sample = {
  name: 'RSpec',
  needs: ['bundle', 'rspec'],
  source,
  title: 'adds prices',
  files: {
    ...code,
    Gemfile: "gem 'rspec'\n",
    'spec/cart_spec.rb': `require 'cart'

RSpec.describe Cart do
  it('adds prices') { expect(Cart.add(1, 2)).to eq(3) }
end
`,
  },
};
