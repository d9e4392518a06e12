include(../support/planting.cmake)

set(design_list ${CMAKE_CURRENT_BINARY_DIR}/designs.txt)
file(WRITE ${design_list} "")

add_library(rtl_benches OBJECT lockstep.cpp main.cpp)
weft_set_compile_options(rtl_benches)
weft_compile_as_one(rtl_benches)
target_compile_options(rtl_benches PRIVATE -O1)  # they take longer to compile than to run
target_link_libraries(rtl_benches PUBLIC weft::rtl weft::base weft::pins)

function(weft_add_bench_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE rtl_benches)
endfunction()

weft_add_bench_program(rtl_bench)

# weft_add_bench(MODULE VARIANTS "name Parameter=value..."... BUG FILE RIGHT WRONG)
#
# Runs MODULE_bench.cpp on each variant of the module, as the design MODULE_name. A variant gives
# every parameter, in the order of the SystemVerilog and of the SystemC template.
#
# The first variant is also built with a planted bug: the text RIGHT in rtl_model/sv/FILE is changed
# to WRONG, and the bench must then fail. The builds without the bug count their line coverage.
#
# The optional target rtl_bench_netlist_DESIGN builds a variant from the netlist netlists/DESIGN.v
# in this folder of the build tree. designs.txt there lists each design, module and parameters.
function(weft_add_bench module)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "VARIANTS;BUG")
  set(cpp_variants "")
  foreach(variant IN LISTS arg_VARIANTS)
    separate_arguments(parameters UNIX_COMMAND ${variant})
    list(POP_FRONT parameters design)
    set(design ${module}_${design})
    set(common TOP ${module} PARAMETERS ${parameters})
    set(sources SOURCES ${WEFT_RTL_DIR}/${module}.sv SEARCH ${WEFT_RTL_DIR})

    weft_verilate(${design} ${common} ${sources} OPTIONS -Wall --coverage-line)
    target_link_libraries(rtl_bench PRIVATE weft_rtl_${design})
    add_test(NAME Lockstep.${design} COMMAND rtl_bench ${design})
    if(NOT cpp_variants)
      weft_plant_bug(${module} "${parameters}" ${arg_BUG})
    endif()

    weft_verilate(${design} TARGET netlist_${design} ${common} NETLIST
                  SOURCES ${CMAKE_CURRENT_BINARY_DIR}/netlists/${design}.v
                  OPTIONS -Wno-fatal -Wno-lint -Wno-style -Wno-UNOPTFLAT --output-split-cfuncs 500)
    target_compile_options(netlist_${design} PRIVATE -O0)  # optimising takes many minutes
    weft_add_bench_program(rtl_bench_netlist_${design} EXCLUDE_FROM_ALL)
    target_link_libraries(rtl_bench_netlist_${design} PRIVATE netlist_${design})

    list(JOIN parameters " " listed)
    file(APPEND ${design_list} "${design} ${module} ${listed}\n")
    list(TRANSFORM parameters REPLACE ".*=" "")
    list(JOIN parameters "," values)
    list(APPEND cpp_variants "Variant<${values}>")
  endforeach()
  list(JOIN cpp_variants "," cpp_variants)
  target_sources(rtl_benches PRIVATE ${module}_bench.cpp)
  string(TOUPPER ${module} name)
  target_compile_definitions(rtl_benches PRIVATE WEFT_${name}_VARIANTS=${cpp_variants})
endfunction()

function(weft_plant_bug module parameters file right wrong)
  weft_plant_in_module(sources ${CMAKE_CURRENT_BINARY_DIR}/planted/${module} ${module} ${file}
                       "${right}" "${wrong}")
  weft_verilate(${module}_planted ${sources} PARAMETERS ${parameters} OPTIONS -Wno-lint)
  target_link_libraries(rtl_bench PRIVATE weft_rtl_${module}_planted)
  add_test(NAME Lockstep.${module}_planted COMMAND rtl_bench ${module}_planted)
  set_tests_properties(Lockstep.${module}_planted PROPERTIES
                       PASS_REGULAR_EXPRESSION "cycle [0-9]+: .* in SystemC and .* in Verilog")
endfunction()

file(GLOB benches CONFIGURE_DEPENDS *.cmake)
foreach(bench IN LISTS benches)
  include(${bench})
endforeach()
