# Finds Verilator, and compiles its runtime and the shipped RTL. Weft's build uses these functions,
# and so does find_package(weft) if the user's Verilator is not the one that Weft was built with.

if(POLICY CMP0144)
  cmake_policy(SET CMP0144 NEW)  # find_package may use VERILATOR_ROOT, without a warning
endif()

# Sets WEFT_HAS_VERILATOR, and either WEFT_VERILATOR_VERSION or WEFT_WHY_NO_VERILATOR.
macro(weft_find_verilator)
  set(WEFT_HAS_VERILATOR OFF)
  find_package(verilator 5 QUIET HINTS $ENV{VERILATOR_ROOT})
  if(NOT verilator_FOUND)
    set(WEFT_WHY_NO_VERILATOR
        "Verilator 5 is missing (install it, or name its prefix in CMAKE_PREFIX_PATH)")
  else()
    set(WEFT_VERILATOR_VERSION ${verilator_VERSION})
    weft_find_waveform_libraries(${verilator_VERSION})
    if(WEFT_WAVEFORM_LIBRARIES)
      set(WEFT_HAS_VERILATOR ON)
    else()
      set(WEFT_WHY_NO_VERILATOR "Verilator ${verilator_VERSION} needs lz4 (install liblz4-dev)")
    endif()
  endif()
endmacro()

# Sets WEFT_WAVEFORM_LIBRARIES to the libraries that this version of Verilator needs to write
# waveforms, or to nothing if one is missing.
function(weft_find_waveform_libraries version)
  set(libraries ZLIB::ZLIB)
  if(version VERSION_GREATER_EQUAL 5.050)
    pkg_check_modules(WeftLz4 QUIET IMPORTED_TARGET GLOBAL liblz4)
    list(APPEND libraries PkgConfig::WeftLz4)
    if(NOT WeftLz4_FOUND)
      set(libraries "")
    endif()
  endif()
  set(WEFT_WAVEFORM_LIBRARIES ${libraries} PARENT_SCOPE)
endfunction()

# Makes the library weft_verilated from Verilator's runtime and from Weft's hooks into it, which
# are in the folder `glue`.
function(weft_add_verilator_runtime glue)
  set(runtime ${VERILATOR_ROOT}/include)
  add_library(weft_verilated STATIC EXCLUDE_FROM_ALL ${runtime}/verilated.cpp
              ${runtime}/verilated_cov.cpp ${runtime}/verilated_fst_c.cpp
              ${runtime}/verilated_threads.cpp ${glue}/hooks.cpp)
  set_target_properties(weft_verilated PROPERTIES UNITY_BUILD OFF POSITION_INDEPENDENT_CODE ON)
  target_include_directories(weft_verilated SYSTEM PUBLIC $<BUILD_INTERFACE:${runtime}>
                             $<BUILD_INTERFACE:${runtime}/vltstd>)
  target_include_directories(weft_verilated PUBLIC $<BUILD_INTERFACE:${glue}>)
  target_compile_definitions(weft_verilated PUBLIC VL_TIME_CONTEXT)
  target_compile_options(weft_verilated PRIVATE -O1 -w -include hooks.hpp)
  # The waveform writer that comes with Verilator stores unaligned words and shifts negative ones.
  set_source_files_properties(${runtime}/verilated_fst_c.cpp PROPERTIES
                              COMPILE_OPTIONS -fno-sanitize=undefined)
  target_link_libraries(weft_verilated PUBLIC weft::pins
                        PRIVATE ${WEFT_WAVEFORM_LIBRARIES} Threads::Threads)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")  # the runtime asks whether its atomics are lock-free
    target_link_libraries(weft_verilated PRIVATE atomic)
  endif()
endfunction()

# weft_ship_rtl(MODULE BLOCK block [PARAMETERS Name=value...] [OPTIONS flag...])
#
# Compiles MODULE.sv of the shipped RTL as a user's RTL is compiled, and adds the object library to
# the global property WEFT_SHIPPED_DESIGNS.
function(weft_ship_rtl module)
  weft_verilate(${module} SHIPPED SKIP_IDLE TOP ${module} SOURCES ${WEFT_RTL_DIR}/${module}.sv
                SEARCH ${WEFT_RTL_DIR} ${ARGN})
  set_target_properties(weft_rtl_${module} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  set_property(GLOBAL APPEND PROPERTY WEFT_SHIPPED_DESIGNS weft_rtl_${module})
endfunction()

# Reads each CMake file in `folder`. These call weft_ship_rtl, for the designs that the transactors
# drive by default.
function(weft_ship_designs folder)
  file(GLOB designs CONFIGURE_DEPENDS ${folder}/*.cmake)
  foreach(design IN LISTS designs)
    include(${design})
  endforeach()
endfunction()
