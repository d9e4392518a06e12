# The project that scripts/fuzz builds with Clang: the readers and the planning of a run, under
# libFuzzer and the sanitizers. The ordinary build compiles this folder too, and tests its targets.
cmake_minimum_required(VERSION 3.21)
project(weft_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Libraries REQUIRED IMPORTED_TARGET systemc fmt tomlplusplus zlib)

file(GLOB includes ${root}/tlm/*/include ${root}/traffic/include ${root}/testbenches/*/include
     ${root}/testbenches/formats/*/include ${root}/tools/*/include ${root}/tlm/transport/src
     ${root}/tlm/switch/src ${root}/traffic/src)

# Appends to `variable` the source files of the given layers whose names match a pattern.
function(find_sources variable pattern)
  list(TRANSFORM ARGN REPLACE ".+" "${root}/\\0/src/*.cpp" OUTPUT_VARIABLE globs)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${globs})
  list(FILTER found INCLUDE REGEX "/(${pattern})\\.cpp$")
  set(${variable} ${${variable}} ${found} PARENT_SCOPE)
endfunction()

set(readers ${PROJECT_SOURCE_DIR}/main.cpp ${PROJECT_SOURCE_DIR}/targets.cpp
    ${PROJECT_SOURCE_DIR}/frames.cpp)
find_sources(readers ".*" tlm/base testbenches/formats testbenches/formats/workloads)
find_sources(readers "checksums|frame_.*|packet_frames" tlm/wire)
find_sources(readers "topology|generators|clos|servers|faults|overrides|route_engine" tlm/fabric)
find_sources(readers "(fixed|random)_patterns|goal_source|size_distribution" traffic)
find_sources(readers "execution_trace|program_order|rank_replay|rehearsal|trace_.*" traffic)
find_sources(readers "scenario_.*|file_url|baseline|pg_profile" testbenches/harness tools/regression
             tools/sizing)

# The code that declares the other keys and plans a run. It is checked for overflow, but its
# coverage does not guide the fuzzer.
find_sources(planners ".*" tlm/sim tlm/wire tlm/link tlm/transport tlm/switch tlm/hca tlm/fabric
             tlm/network traffic)
find_sources(planners "run_plan|metric_names|result|setting_warnings|text_table" testbenches/harness)
list(REMOVE_ITEM planners ${readers})

function(add_objects name)
  add_library(${name} OBJECT ${${name}})
  target_include_directories(${name} PRIVATE ${includes} ${root}/tests)
  target_link_libraries(${name} PUBLIC PkgConfig::Libraries)
  target_compile_options(${name} PRIVATE ${ARGN} -gline-tables-only -fno-sanitize-recover=all)
  target_precompile_headers(${name} PRIVATE <algorithm> <functional> <map> <memory> <optional>
                            <set> <string> <variant> <vector> <fmt/format.h>)
endfunction()

add_objects(readers -O1 -fsanitize=fuzzer-no-link,address,undefined,float-cast-overflow)
add_objects(planners -O0 -fsanitize=signed-integer-overflow,integer-divide-by-zero,shift
            -fsanitize=float-cast-overflow)

add_executable(weft_fuzz)
target_link_libraries(weft_fuzz PRIVATE readers planners)
# SystemC's library refers to an sc_main, which nothing here calls.
target_link_options(weft_fuzz PRIVATE -fsanitize=fuzzer,address,undefined
                    LINKER:--defsym=sc_main=main)
