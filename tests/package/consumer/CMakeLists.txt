# A user's project that uses every CMake feature of Weft. scripts/test-package builds it for each
# WAY of getting Weft: installed, fetched from WEFT_URL, or added as the subdirectory that the fetch
# left.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)
enable_testing()
set(examples ${PROJECT_SOURCE_DIR}/../../../examples)

if(WAY STREQUAL "installed")
  find_package(weft REQUIRED)
  find_package(weft REQUIRED)  # a second time does no harm
elseif(WAY STREQUAL "fetched")
  include(FetchContent)
  FetchContent_Declare(weft GIT_REPOSITORY ${WEFT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(weft)
else()
  add_subdirectory(${PROJECT_BINARY_DIR}/_deps/weft-src _deps/weft-build)
endif()

# Weft's objects must reach a program through a static library's private link, and must be linked
# only once however often they are named.
add_library(archive STATIC ${examples}/fetched/main.cpp)
target_link_libraries(archive PRIVATE weft::harness weft::shipped_rtl)
file(CONFIGURE OUTPUT blocks.cpp CONTENT "#include <weft/rtl/islip.hpp>")
add_executable(layers ${PROJECT_BINARY_DIR}/blocks.cpp)
target_link_libraries(layers PRIVATE weft::base archive weft::link weft::rtl)
target_link_options(layers PRIVATE -Wl,--undefined=sc_main)
add_test(NAME Layers COMMAND layers ${examples}/fetched/incast.toml)

# The layers go into a shared library, with a block of the user's own.
add_library(shared SHARED ${examples}/fetched/main.cpp ${examples}/own_blocks/scheduler.cpp)
target_link_libraries(shared PRIVATE weft::harness PUBLIC weft::systemc)
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_executable(from_shared ${PROJECT_BINARY_DIR}/empty.cpp)
target_link_libraries(from_shared PRIVATE -Wl,--no-as-needed shared)
add_test(NAME SharedLibrary COMMAND from_shared ${examples}/own_blocks/scheduler.toml)

if(NOT WEFT_HAS_VERILATOR)
  weft_add_program(mine SOURCES ${examples}/own_routing/two_choices.cpp)
else()
  set(planted ${PROJECT_BINARY_DIR}/ecn_marker.sv)
  weft_plant(${WEFT_RTL_DIR}/ecn_marker.sv ${planted}
             "queue_bytes_i > kmin_bytes_i" "queue_bytes_i > kmax_bytes_i")
  set(marker BLOCK ecn_marker TOP ecn_marker SEARCH ${WEFT_RTL_DIR} OPTIONS -Wno-lint)
  weft_add_program(mine SOURCES ${examples}/own_routing/two_choices.cpp
                   RTL right ${marker} SOURCES ${WEFT_RTL_DIR}/ecn_marker.sv)
  weft_verilate(wrong ${marker} SOURCES ${planted})
  target_link_libraries(mine PRIVATE weft_rtl_wrong)

  set(scenario ${examples}/../testbenches/scenarios/rtl/ecn_marker.toml)
  add_test(NAME ShippedRtl COMMAND layers ${scenario})
  add_test(NAME OwnRtl COMMAND mine run ${scenario} --set rtl.marker.design=right)
  add_test(NAME PlantedRtl COMMAND mine run ${scenario} --set rtl.marker.design=wrong)
  set_tests_properties(PlantedRtl PROPERTIES PASS_REGULAR_EXPRESSION "violation +wrong in switch0")
endif()
add_test(NAME OwnPolicy COMMAND mine run ${examples}/own_routing/shift.toml)
add_test(NAME OwnCompletion COMMAND mine __complete "mine run s --set switch.routing.policy=two")
set_tests_properties(OwnCompletion PROPERTIES PASS_REGULAR_EXPRESSION "two_choices")
