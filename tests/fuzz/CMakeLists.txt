# The project that scripts/fuzz builds with Clang: the readers and the planning of a run, under
# libFuzzer and the sanitizers. The ordinary build compiles this folder too, and tests its targets.
cmake_minimum_required(VERSION 3.21)
project(weft_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Libraries REQUIRED IMPORTED_TARGET systemc fmt tomlplusplus)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/weft)
foreach(folder IN ITEMS tlm/base tlm/link tlm/transport tlm/hca tlm/switch tlm/fabric traffic
                        testbenches/harness testbenches/studies)
  cmake_path(GET folder FILENAME layer)
  file(CREATE_LINK ${root}/${folder} ${PROJECT_BINARY_DIR}/weft/${layer} SYMBOLIC)
endforeach()

# The sources under the folders that match a pattern.
function(find_sources variable pattern)
  list(TRANSFORM ARGN REPLACE ".+" "${root}/\\0/*.cpp" OUTPUT_VARIABLE globs)
  file(GLOB found CONFIGURE_DEPENDS ${globs})
  list(FILTER found INCLUDE REGEX "/(${pattern})\\.cpp$")
  set(${variable} ${${variable}} ${found} PARENT_SCOPE)
endfunction()

find_sources(readers ".*" tlm/base tests/fuzz)
find_sources(readers ".*_topology|topology|topology_files|generators|clos|.*servers|faults|overrides"
             tlm/fabric)
find_sources(readers "(file|fixed|random)_patterns?|flow_files|goal_.*|htsim_.*|si.*" traffic)
find_sources(readers "scenario_.*|sonic_config|htsim_failures|baseline|pg_profile"
             testbenches/harness testbenches/studies)

# What declares the other keys and plans a run. It is checked for overflow, but guides no search.
find_sources(planners ".*" tlm/link tlm/transport tlm/hca tlm/switch tlm/fabric traffic)
find_sources(planners "run_plan|metric_names|result|text_table" testbenches/harness)
list(REMOVE_ITEM planners ${readers})
set(simulation
    "device|event_.*|link_checker|link_rules|port|turns" "go_back_n|selective_repeat|requester|responder"
    "hca|hca_receive|hca_send|host_interface|blocking_adapter|verbs|post_path|.*_queue"
    "switch|switch_engine|switch_guards|switch_prefetch|reduction_alu|reduction_engine"
    "fabric|fabric_paths|fabric_trees|aggregator|fault_driver|idle_path|nvlink|verifier")
list(JOIN simulation "|" simulation)
list(FILTER planners EXCLUDE REGEX "/(${simulation})\\.cpp$")

function(add_objects name)
  add_library(${name} OBJECT ${${name}})
  target_include_directories(${name} PRIVATE ${PROJECT_BINARY_DIR} ${root}/tests)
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
