# Verilator's runtime as weft::verilated, and the designs that every `weft` has as
# weft::shipped_rtl. Without Verilator, WEFT_HAS_VERILATOR is false and there are none.

set(WEFT_RTL_DIR ${PROJECT_SOURCE_DIR}/rtl_model/sv CACHE INTERNAL "")
weft_add_interface(shipped_rtl)
target_link_libraries(weft_shipped_rtl_interface INTERFACE weft::cosim)

set(WEFT_HAS_VERILATOR OFF CACHE INTERNAL "")
if(NOT WEFT_USE_VERILATOR)
  set(WEFT_WHY_NO_VERILATOR "WEFT_USE_VERILATOR is off" CACHE INTERNAL "")
  return()
endif()
find_package(verilator 5 QUIET HINTS $ENV{VERILATOR_ROOT})
if(NOT verilator_FOUND)
  set(WEFT_WHY_NO_VERILATOR "Verilator 5 is missing" CACHE INTERNAL "")
  message(NOTICE "${WEFT_WHY_NO_VERILATOR}, so this build cannot run [rtl] scenarios.")
  return()
endif()
set(compressors ZLIB::ZLIB)
set(WEFT_NEEDS_LZ4 OFF)
if(verilator_VERSION VERSION_GREATER_EQUAL 5.050)  # for its waveform writer
  set(WEFT_NEEDS_LZ4 ON)
  pkg_check_modules(WeftLz4 QUIET IMPORTED_TARGET liblz4)
  if(NOT WeftLz4_FOUND)
    set(WEFT_WHY_NO_VERILATOR "Verilator ${verilator_VERSION} needs liblz4-dev" CACHE INTERNAL "")
    message(NOTICE "${WEFT_WHY_NO_VERILATOR}, so this build cannot run [rtl] scenarios.")
    return()
  endif()
  list(APPEND compressors PkgConfig::WeftLz4)
endif()
set(WEFT_HAS_VERILATOR ON CACHE INTERNAL "")
set(WEFT_VERILATOR_VERSION ${verilator_VERSION} CACHE INTERNAL "")

set(runtime ${VERILATOR_ROOT}/include)
set(glue ${PROJECT_SOURCE_DIR}/testbenches/verilated)
add_library(weft_verilated STATIC ${runtime}/verilated.cpp ${runtime}/verilated_cov.cpp
            ${runtime}/verilated_fst_c.cpp ${runtime}/verilated_threads.cpp ${glue}/hooks.cpp)
add_library(weft::verilated ALIAS weft_verilated)
set_target_properties(weft_verilated PROPERTIES EXPORT_NAME verilated)
weft_prepare_to_install(weft_verilated)
target_include_directories(weft_verilated SYSTEM PUBLIC $<BUILD_INTERFACE:${runtime}>
                           $<BUILD_INTERFACE:${runtime}/vltstd>)
target_include_directories(weft_verilated PUBLIC $<BUILD_INTERFACE:${glue}>)
target_compile_definitions(weft_verilated PUBLIC VL_TIME_CONTEXT)
target_compile_options(weft_verilated PRIVATE -O1 -include hooks.hpp)
# The waveform writer that comes with Verilator stores unaligned words and shifts negative ones.
set_source_files_properties(${runtime}/verilated_fst_c.cpp PROPERTIES
                            COMPILE_OPTIONS -fno-sanitize=undefined)
target_link_libraries(weft_verilated PUBLIC weft::pins PRIVATE ${compressors} Threads::Threads)
target_link_libraries(weft_shipped_rtl_interface INTERFACE $<LINK_ONLY:weft::verilated>)

# weft_ship_rtl(MODULE BLOCK block [PARAMETERS Name=value...] [OPTIONS flag...])
#
# Puts rtl_model/sv/MODULE.sv into every program, as a user's RTL is put into one.
function(weft_ship_rtl module)
  weft_verilate(${module} SHIPPED SKIP_IDLE TOP ${module} SOURCES ${WEFT_RTL_DIR}/${module}.sv
                SEARCH ${WEFT_RTL_DIR} ${ARGN})
  weft_add_objects(shipped_rtl weft_rtl_${module} shipped_rtl)
endfunction()

# Each of these files says which RTL its transactor drives by default.
file(GLOB designs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/testbenches/cosim/designs/*.cmake)
foreach(design IN LISTS designs)
  include(${design})
endforeach()
