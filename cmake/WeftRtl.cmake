# How RTL is compiled. Without Verilator, WEFT_HAS_VERILATOR is false and no design is built.

option(WEFT_USE_VERILATOR "Compile the RTL, if Verilator is installed" ON)
set(WEFT_HAS_VERILATOR OFF CACHE INTERNAL "")
if(WEFT_USE_VERILATOR)
  find_package(verilator 5 QUIET HINTS $ENV{VERILATOR_ROOT})
  find_package(ZLIB QUIET)
  if(verilator_FOUND AND ZLIB_FOUND)
    set(WEFT_HAS_VERILATOR ON CACHE INTERNAL "")
  else()
    message(NOTICE "Verilator 5 or zlib is missing, so this build cannot run [rtl] scenarios.")
  endif()
endif()

if(WEFT_HAS_VERILATOR)
  find_package(Threads REQUIRED)
  set(runtime ${VERILATOR_ROOT}/include)
  add_library(weft_verilated STATIC ${runtime}/verilated.cpp ${runtime}/verilated_cov.cpp
              ${runtime}/verilated_fst_c.cpp ${runtime}/verilated_threads.cpp
              ${PROJECT_SOURCE_DIR}/testbenches/verilated/hooks.cpp)
  target_include_directories(weft_verilated SYSTEM PUBLIC ${runtime} ${runtime}/vltstd)
  target_include_directories(weft_verilated PUBLIC ${PROJECT_SOURCE_DIR}/testbenches/verilated)
  target_compile_definitions(weft_verilated PUBLIC VL_TIME_CONTEXT)
  target_compile_options(weft_verilated PRIVATE -O1 -include hooks.hpp)
  target_link_libraries(weft_verilated PUBLIC weft_pins PRIVATE ZLIB::ZLIB Threads::Threads)
endif()

# weft_verilate(NAME TOP module SOURCES file... [SEARCH folder...] [PARAMETERS Name=value...]
#               [BLOCK block] [PORTS weft_name=own_name...] [LATENCY cycles] [OPTIONS flag...]
#               [DEPENDS file...] [SHIPPED] [NETLIST] [TARGET target])
#
# Compiles one parameterisation of a module into the object library weft_rtl_NAME (or TARGET). A
# program that links it finds it as weft::Design::named("NAME").
#
# SEARCH   folders of included files, and of modules that are in files of their own name
# BLOCK    the `rtl.NAME.block` for which it can stand in a fabric; it can then write waveforms
# PORTS    the ports and parameters whose names differ from the shipped block's; "!" inverts
# LATENCY  the cycles by which its outputs lag the shipped block's
# NETLIST  the sources are synthesized: PARAMETERS only say what they were made with
function(weft_verilate name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SHIPPED;NETLIST" "TOP;BLOCK;LATENCY;TARGET"
                        "SOURCES;SEARCH;PARAMETERS;PORTS;OPTIONS;DEPENDS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_TOP OR NOT arg_SOURCES)
    message(FATAL_ERROR "RTL ${name} needs TOP and SOURCES, and each value after its keyword")
  endif()
  foreach(pair IN LISTS arg_PORTS)
    if(NOT pair MATCHES "^[A-Za-z0-9_]+=!?[A-Za-z0-9_]+$")
      message(FATAL_ERROR "RTL ${name}: write '${pair}' in PORTS as weft_name=own_name")
    endif()
  endforeach()
  if(NOT arg_LATENCY)
    set(arg_LATENCY 0)
  elseif(NOT arg_LATENCY MATCHES "^[0-9]+$")
    message(FATAL_ERROR "RTL ${name}: LATENCY is a number of cycles, not '${arg_LATENCY}'")
  endif()
  if(NOT arg_TARGET)
    set(arg_TARGET weft_rtl_${name})
  endif()

  set(flags ${arg_OPTIONS})
  set(inputs ${arg_DEPENDS})
  foreach(folder IN LISTS arg_SEARCH)
    cmake_path(ABSOLUTE_PATH folder)
    file(GLOB found CONFIGURE_DEPENDS ${folder}/*.sv ${folder}/*.svh ${folder}/*.v ${folder}/*.vh)
    list(APPEND inputs ${found})
    list(APPEND flags -y ${folder})
  endforeach()
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source)
    list(APPEND inputs ${source})
    list(APPEND flags ${source})
  endforeach()

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/verilated/${arg_TARGET})
  set(script ${weft_SOURCE_DIR}/cmake/verilate.cmake)
  set(verilator ${VERILATOR_BIN})
  file(CONFIGURE OUTPUT ${folder}/request.cmake @ONLY CONTENT [==[
set(verilator [[@verilator@]])
set(name @name@)
set(class V@arg_TARGET@)
set(top @arg_TOP@)
set(block "@arg_BLOCK@")
set(latency @arg_LATENCY@)
set(is_shipped @arg_SHIPPED@)
set(is_netlist @arg_NETLIST@)
set(parameters [[@arg_PARAMETERS@]])
set(aliases [[@arg_PORTS@]])
set(flags [[@flags@]])
]==])
  add_custom_command(OUTPUT ${folder}/design.cpp COMMAND ${CMAKE_COMMAND} -P ${script}
                     WORKING_DIRECTORY ${folder} DEPENDS ${script} ${folder}/request.cmake ${inputs}
                     COMMENT "Verilating ${name}")
  add_library(${arg_TARGET} OBJECT EXCLUDE_FROM_ALL ${folder}/design.cpp)
  target_compile_options(${arg_TARGET} PRIVATE -O1 -w)
  target_link_libraries(${arg_TARGET} PUBLIC weft_verilated)
endfunction()

# weft_ship_rtl(MODULE BLOCK block [PARAMETERS Name=value...] [OPTIONS flag...])
#
# Puts rtl_model/sv/MODULE.sv into every program, as a user's RTL is put into one.
function(weft_ship_rtl module)
  set(sv ${weft_SOURCE_DIR}/rtl_model/sv)
  weft_verilate(${module} SHIPPED TOP ${module} SOURCES ${sv}/${module}.sv SEARCH ${sv} ${ARGN})
  set_property(GLOBAL APPEND PROPERTY WEFT_SHIPPED_RTL weft_rtl_${module})
endfunction()

# weft_plant(SOURCE COPY RIGHT WRONG)
#
# Keeps a copy of a file with a bug in it, to show that a check can fail.
function(weft_plant source copy right wrong)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} text)
  string(REPLACE "${right}" "${wrong}" planted "${text}")
  if(planted STREQUAL text)
    message(FATAL_ERROR "${source} has no '${right}' in which to plant a bug")
  endif()
  file(CONFIGURE OUTPUT ${copy} CONTENT "@planted@" @ONLY)
endfunction()
