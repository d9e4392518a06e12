cmake_minimum_required(VERSION 3.21)
project(own_blocks LANGUAGES CXX)

find_package(weft 0.2 REQUIRED)

# Each block is one source file. A scenario with the same name selects the block and tests it.
set(blocks arbiter buffer_policy link_element scheduler switch transport)
list(TRANSFORM blocks APPEND .cpp OUTPUT_VARIABLE sources)
weft_add_program(own_blocks SOURCES ${sources})

enable_testing()
foreach(block IN LISTS blocks)
  add_test(NAME Example.OwnBlocks.${block} COMMAND own_blocks test ${PROJECT_SOURCE_DIR}/${block}.toml)
endforeach()
