import type { Sample } from './sample.ts';

export const cmake: Sample = {
  name: 'CMake',
  needs: ['cc'],
  source: 'src/cart.c',
  title: 'adds-prices',
  files: {
    'CMakeLists.txt': `cmake_minimum_required(VERSION 3.16)
project(cart C)
option(CART_BUILD_TESTS "Build the tests" OFF)
option(CART_BUILD_CUDA_TESTS "Build the tests that need a GPU" OFF)
add_library(cart src/cart.c)
if(CART_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
`,
    'src/cart.c': 'int add(int a, int b) { return a + b; }\n',
    'test/CMakeLists.txt': `add_executable(prices cart_test.c)
target_link_libraries(prices cart)
add_test(NAME adds-prices COMMAND prices)
`,
    'test/cart_test.c': 'int add(int a, int b);\nint main(void) { return add(1, 2) != 3; }\n',
  },
};
