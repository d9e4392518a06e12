cmake_minimum_required(VERSION 3.21)
project(weft VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Cycle-approximate SystemC models of AI-fabric switches and adapters")

option(WEFT_BUILD_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
  if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER "")
  endif()
endif()

# SystemC's library must be used with the standard that it was built with.
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

find_package(PkgConfig REQUIRED)
pkg_check_modules(SystemC REQUIRED IMPORTED_TARGET GLOBAL systemc)
find_package(fmt REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)

include(cmake/WeftTargets.cmake)

# Dependencies point up this list only.
weft_add_layer(base tlm/base USES fmt::fmt)
weft_add_layer(link tlm/link LAYERS base USES PkgConfig::SystemC)
weft_add_layer(transport tlm/transport LAYERS link)
weft_add_layer(hca tlm/hca LAYERS transport)
weft_add_layer(switch tlm/switch LAYERS transport)
weft_add_layer(fabric tlm/fabric LAYERS switch hca)
weft_add_layer(traffic traffic LAYERS base)
weft_add_layer(pins testbenches/pins USES fmt::fmt)
include(cmake/WeftRtl.cmake)
add_subdirectory(rtl_model)
add_subdirectory(testbenches)
add_subdirectory(testbenches/cosim)

# A packet's path crosses these layers' files at every step.
if(PROJECT_IS_TOP_LEVEL AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set_target_properties(weft_link weft_transport weft_hca weft_switch PROPERTIES
                        INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
endif()

weft_add_program(weft)

add_executable(weft_pcie_bench testbenches/validation/pcie_bench.cpp)
weft_set_compile_options(weft_pcie_bench)
target_link_libraries(weft_pcie_bench PRIVATE weft::hca)

if(WEFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples/own_memory)
  add_subdirectory(examples/own_routing)
  add_subdirectory(examples/own_sc_main)
  add_subdirectory(tests)
  if(WEFT_HAS_VERILATOR)
    add_subdirectory(examples/own_rtl)
    add_subdirectory(tests/cosim)
    add_subdirectory(tests/rtl)
  endif()
endif()
