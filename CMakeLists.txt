cmake_minimum_required(VERSION 3.21)
project(weft VERSION 0.2.0 LANGUAGES CXX
        DESCRIPTION "Cycle-approximate SystemC models of AI-fabric switches and adapters")

option(WEFT_BUILD_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_INSTALL "Make the rules for cmake --install" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_USE_LTO "Optimise the packet path at link time, in GCC's Release builds" ON)
set(WEFT_PROFILE "" CACHE STRING "record or use a profile of the packet path, with GCC")
option(WEFT_STRICT_UNITS "Make each unit a type of its own, which code for release 0.1 cannot use" OFF)
option(WEFT_UNITY_BUILD "Compile each layer, and each test program, as one file" ON)
option(WEFT_USE_VERILATOR "Compile the RTL, if Verilator is installed" ON)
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
elseif(NOT WEFT_INSTALL AND NOT WEFT_BUILD_TESTS)
  set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)  # only what the user links is built
endif()

if(NOT CMAKE_CXX_STANDARD OR CMAKE_CXX_STANDARD MATCHES "^(98|11|14)$")
  set(CMAKE_CXX_STANDARD 17)
endif()
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)  # there are none, and the scan would turn off unity builds

# A conda environment's libraries must be found before the system's, if it has the compiler too.
cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH compiler_folder)
if(DEFINED ENV{CONDA_PREFIX} AND compiler_folder STREQUAL "$ENV{CONDA_PREFIX}/bin")
  list(APPEND CMAKE_PREFIX_PATH $ENV{CONDA_PREFIX})
endif()

# cmake/weftConfig.cmake.in finds again those that an installed Weft is linked with.
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
find_package(WeftSystemC REQUIRED)
find_package(fmt REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_path(WEFT_PROTOZERO_DIR protozero/pbf_reader.hpp PATH_SUFFIXES lib/node_modules/protozero/include
          REQUIRED DOC "The folder of protozero's headers, from libprotozero-dev or from npm")
find_package(PkgConfig REQUIRED)
pkg_check_modules(WeftPcap REQUIRED IMPORTED_TARGET libpcap)

include(cmake/WeftLayers.cmake)
include(cmake/WeftFunctions.cmake)
if(WEFT_STRICT_UNITS)
  add_compile_definitions(WEFT_STRICT_UNITS)
endif()

# A layer may use only the layers above it in this list. The HOT layers are on a packet's path.
set(json nlohmann_json::nlohmann_json)
weft_add_layer(base tlm/base USES fmt::fmt PRIVATELY Threads::Threads)
weft_add_layer(sim tlm/sim HOT LAYERS base)
weft_add_layer(wire tlm/wire HOT LAYERS base PRIVATELY ZLIB::ZLIB)
weft_add_layer(link tlm/link HOT LAYERS sim wire USES weft::systemc)
weft_add_layer(transport tlm/transport HOT LAYERS sim wire)
weft_add_layer(switch tlm/switch HOT LAYERS link transport)
weft_add_layer(hca tlm/hca HOT LAYERS link transport)
weft_add_layer(fabric tlm/fabric LAYERS switch hca)
weft_add_layer(traffic traffic LAYERS base)
weft_add_layer(network tlm/network LAYERS fabric traffic)
weft_add_layer(workloads testbenches/formats/workloads LAYERS traffic PRIVATELY ZLIB::ZLIB
               HEADER_ONLY ${json})
target_include_directories(weft_workloads SYSTEM PRIVATE ${WEFT_PROTOZERO_DIR})
weft_add_layer(formats testbenches/formats LAYERS fabric workloads HEADER_ONLY ${json})
weft_add_layer(analysis testbenches/analysis LAYERS network)
weft_add_layer(cost testbenches/cost LAYERS analysis)
weft_add_layer(harness testbenches/harness LAYERS analysis cost formats
               PRIVATELY tomlplusplus::tomlplusplus HEADER_ONLY ${json})
weft_add_layer(journeys testbenches/journeys LAYERS harness)
weft_add_layer(traces testbenches/traces LAYERS journeys PRIVATELY PkgConfig::WeftPcap
               HEADER_ONLY ${json})
weft_add_layer(tester testbenches/tester LAYERS network)
weft_add_layer(rtl rtl_model/systemc USES weft::systemc)
weft_add_layer(pins testbenches/pins USES fmt::fmt)
weft_add_layer(cosim testbenches/cosim LAYERS harness pins)
weft_add_layer(report tools/report COLD LAYERS traces HEADER_ONLY ${json})
weft_add_layer(runners tools/runners COLD LAYERS report HEADER_ONLY ${json})
weft_add_layer(sizing tools/sizing COLD LAYERS runners HEADER_ONLY ${json})
weft_add_layer(sweep tools/sweep COLD LAYERS runners HEADER_ONLY ${json})
weft_add_layer(regression tools/regression COLD LAYERS runners HEADER_ONLY ${json})
weft_add_layer(characterize tools/characterize COLD LAYERS runners tester HEADER_ONLY ${json})
weft_add_layer(rtl_comparison tools/rtl_comparison COLD LAYERS runners HEADER_ONLY ${json})
weft_add_layer(calibrate tools/calibrate COLD LAYERS runners HEADER_ONLY ${json})
weft_add_layer(zoom tools/zoom COLD LAYERS runners HEADER_ONLY ${json})
weft_add_layer(compare tools/compare COLD LAYERS sweep PRIVATELY tomlplusplus::tomlplusplus
               HEADER_ONLY ${json})
weft_add_layer(optimize tools/optimize LAYERS sizing sweep HEADER_ONLY ${json})
weft_add_layer(explain tools/explain LAYERS runners HEADER_ONLY ${json})
weft_add_layer(cli tools/cli COLD LAYERS sizing sweep regression characterize rtl_comparison calibrate
               zoom compare optimize explain HEADER_ONLY CLI11::CLI11)
if(WEFT_STRICT_UNITS)
  target_compile_definitions(weft_base_interface INTERFACE WEFT_STRICT_UNITS)
endif()

include(cmake/WeftShippedRtl.cmake)
include(cmake/WeftEmbedding.cmake)
include(compat/targets.cmake)

# Everything in a `weft` command. weft_add_program adds the user's own part to it.
weft_add_interface(program)
target_link_libraries(weft_program_interface INTERFACE weft::cli weft::shipped_rtl)
target_sources(weft_program_interface INTERFACE
               $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/tools/cli/src/main.cpp>)
weft_add_program(weft)

add_executable(weft_pcie_bench testbenches/validation/pcie_bench.cpp)
weft_set_compile_options(weft_pcie_bench)
target_link_libraries(weft_pcie_bench PRIVATE weft::hca)

if(WEFT_INSTALL)
  include(cmake/WeftInstall.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/WeftDeb.cmake)
  endif()
endif()

if(WEFT_BUILD_TESTS)
  enable_testing()
  # Tests take longer to build than to run, since `weft` does the long runs for them.
  add_link_options(-fno-lto)
  add_compile_options(-O0)
  add_subdirectory(examples)
  add_subdirectory(tests)
  if(WEFT_HAS_VERILATOR)
    add_subdirectory(tests/cosim)
    add_subdirectory(tests/rtl)
  endif()
endif()
