# How Weft's layers and programs are put together.

function(weft_set_compile_options target)
  # Fused multiply-adds would make results depend on the processor.
  target_compile_options(${target} PRIVATE -ffp-contract=off -Wall -Wextra -Wshadow -Wconversion
                         -Wno-sign-conversion $<$<BOOL:${WEFT_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# weft_add_layer(NAME FOLDER [LAYERS lower...] [USES library...] [PRIVATELY library...])
#
# Makes weft::NAME from the sources in FOLDER. Its headers are included as <weft/NAME/...>, through
# a link in the build tree that only the layers above it can see.
#
# Keys and policies register themselves from files that nothing refers to, which a linker would
# leave out of an archive. So a layer is a set of objects, all of which go into each program.
function(weft_add_layer name folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "LAYERS;USES;PRIVATELY")
  set(include_root ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${include_root}/weft)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${include_root}/weft/${name} SYMBOLIC)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")

  add_library(weft_${name} OBJECT ${sources})
  add_library(weft::${name} ALIAS weft_${name})
  weft_set_compile_options(weft_${name})
  list(TRANSFORM arg_LAYERS PREPEND weft_)
  target_include_directories(weft_${name} PUBLIC ${include_root})
  target_compile_features(weft_${name} PUBLIC cxx_std_17)
  target_link_libraries(weft_${name} PUBLIC ${arg_LAYERS} ${arg_USES} PRIVATE ${arg_PRIVATELY})
  target_sources(weft_${name} INTERFACE
    $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:$<TARGET_OBJECTS:weft_${name}>>)
endfunction()

# weft_add_program(NAME [SOURCES file...] [RTL DESIGN BLOCK block TOP module SOURCES ...]...)
#
# Makes a `weft` command that also has whatever the sources register, and the RTL. What follows
# each RTL is passed to weft_verilate.
function(weft_add_program name)
  add_executable(${name} ${weft_SOURCE_DIR}/testbenches/cli/main.cpp)
  get_property(shipped GLOBAL PROPERTY WEFT_SHIPPED_RTL)
  target_link_libraries(${name} PRIVATE weft::cli weft::cosim ${shipped})

  set(kind program)
  set(group "")
  foreach(word IN LISTS ARGN ITEMS RTL)
    if(NOT word STREQUAL "RTL")
      list(APPEND group ${word})
      continue()
    endif()
    if(kind STREQUAL "program")
      cmake_parse_arguments(arg "" "" "SOURCES" ${group})
      target_sources(${name} PRIVATE ${arg_SOURCES})
    elseif(NOT "BLOCK" IN_LIST group)
      message(FATAL_ERROR "Each RTL of ${name} needs a name, a BLOCK, a TOP and SOURCES")
    elseif(WEFT_HAS_VERILATOR)
      list(GET group 0 design)
      weft_verilate(${group} TARGET ${name}_${design})
      target_link_libraries(${name} PRIVATE ${name}_${design})
    else()
      message(WARNING "${name} is built without its RTL, which needs Verilator 5 and zlib")
    endif()
    set(kind rtl)
    set(group "")
  endforeach()
endfunction()
