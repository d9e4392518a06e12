# Verilator's runtime as weft::verilated, and the designs that every `weft` has as
# weft::shipped_rtl. Without Verilator, WEFT_HAS_VERILATOR is false and there are no designs.

include(${CMAKE_CURRENT_LIST_DIR}/WeftVerilator.cmake)
set(WEFT_RTL_DIR ${PROJECT_SOURCE_DIR}/rtl_model/sv CACHE INTERNAL "")
weft_add_interface(shipped_rtl)
target_link_libraries(weft_shipped_rtl_interface INTERFACE weft::cosim)

if(WEFT_USE_VERILATOR)
  weft_find_verilator()
  if(NOT WEFT_HAS_VERILATOR)
    message(NOTICE "${WEFT_WHY_NO_VERILATOR}, so this build cannot run [rtl] scenarios.")
  endif()
else()
  set(WEFT_HAS_VERILATOR OFF)
  set(WEFT_WHY_NO_VERILATOR "WEFT_USE_VERILATOR is off")
endif()
# A project that has Weft as a subproject needs these too.
foreach(name IN ITEMS WEFT_HAS_VERILATOR WEFT_VERILATOR_VERSION WEFT_WHY_NO_VERILATOR)
  set(${name} "${${name}}" CACHE INTERNAL "")
endforeach()
if(NOT WEFT_HAS_VERILATOR)
  return()
endif()

weft_add_verilator_runtime(${PROJECT_SOURCE_DIR}/testbenches/verilated)
add_library(weft::verilated ALIAS weft_verilated)
weft_prepare_to_install(weft_verilated)
# Once installed, weftConfig.cmake chooses between this runtime and one that it compiles.
set_target_properties(weft_verilated PROPERTIES EXPORT_NAME installed_verilated)
target_link_libraries(weft_shipped_rtl_interface INTERFACE
                      $<BUILD_INTERFACE:$<LINK_ONLY:weft::verilated>>)

weft_ship_designs(${PROJECT_SOURCE_DIR}/testbenches/cosim/designs)
get_property(designs GLOBAL PROPERTY WEFT_SHIPPED_DESIGNS)
foreach(design IN LISTS designs)
  weft_add_objects(shipped_rtl ${design} shipped_rtl)
endforeach()
