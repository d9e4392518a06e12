# How a layer becomes a target.
#
# Keys, policies and designs register themselves from files that nothing refers to. A linker would
# leave such files out of an archive. So weft::NAME is an interface target that puts the layer's
# object files, once, on the link line of each program that depends on it, even indirectly.

# Sets the options for Weft's own code, and hides the headers of compat/ from that code.
function(weft_set_compile_options target)
  # Fused multiply-adds would make results depend on the processor.
  target_compile_options(${target} PRIVATE -ffp-contract=off -Wall -Wextra -Wshadow -Wconversion
                         -Wno-sign-conversion $<$<BOOL:${WEFT_WARNINGS_AS_ERRORS}>:-Werror>)
  # From GCC 13, this warns of each function that takes a temporary name and returns a reference.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    target_compile_options(${target} PRIVATE -Wno-dangling-reference)
  endif()
  # SystemC 2.3 needs SC_HAS_PROCESS, which SystemC 3 warns of.
  target_compile_definitions(${target} PRIVATE SC_ALLOW_DEPRECATED_IEEE_API)
  set_target_properties(${target} PROPERTIES WEFT_NO_COMPAT ON)
endfunction()

# Compiles a target's sources as one file, so that the headers they share are parsed once. Names in
# anonymous namespaces must therefore differ from file to file within a target.
function(weft_compile_as_one target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${WEFT_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
  # GCC takes the included sources for headers, and warns of their anonymous namespaces.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

# Prepares code that is installed: it can be linked into a shared library, and its __FILE__ names
# neither the source tree nor the build tree.
function(weft_prepare_to_install target)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition
                         -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=
                         -fmacro-prefix-map=${PROJECT_BINARY_DIR}/=)
endfunction()

# Makes weft_NAME_interface, which is weft::NAME both here and when installed.
function(weft_add_interface name)
  add_library(weft_${name}_interface INTERFACE)
  add_library(weft::${name} ALIAS weft_${name}_interface)
  set_target_properties(weft_${name}_interface PROPERTIES EXPORT_NAME ${name})
  target_compile_features(weft_${name}_interface INTERFACE cxx_std_17)
  # The headers of compat/ wrap others of the same names, so they come first in the search.
  set(wants_compat $<NOT:$<BOOL:$<TARGET_PROPERTY:WEFT_NO_COMPAT>>>)
  target_include_directories(weft_${name}_interface INTERFACE
                             $<BUILD_INTERFACE:$<${wants_compat}:${PROJECT_SOURCE_DIR}/compat/include>>)
  set_property(GLOBAL APPEND PROPERTY WEFT_INTERFACES ${name})
endfunction()

# Makes weft::NAME link the objects of an object library. They are installed as part of BUNDLE.o.
function(weft_add_objects name library bundle)
  weft_prepare_to_install(${library})
  add_dependencies(weft_${name}_interface ${library})
  target_link_libraries(weft_${name}_interface INTERFACE
                        $<BUILD_INTERFACE:$<TARGET_OBJECTS:${library}>>)
  set_property(GLOBAL APPEND PROPERTY WEFT_BUNDLES ${bundle})
  set_property(GLOBAL APPEND PROPERTY WEFT_BUNDLE_${bundle}_LIBRARIES ${library})
  set_property(GLOBAL APPEND PROPERTY WEFT_BUNDLE_${bundle}_INTERFACES ${name})
endfunction()

# If WEFT_PROFILE is "record", the layer counts its branches into files in the build folder. If it
# is "use", the layer is optimised by those counts. Code that the recorded runs never reached is
# optimised as usual.
function(weft_apply_profile name)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR NOT WEFT_PROFILE MATCHES "^(record|use)$")
    message(FATAL_ERROR "WEFT_PROFILE needs GCC, and must be record, use or empty")
  elseif(WEFT_PROFILE STREQUAL "record")
    target_compile_options(weft_${name} PRIVATE -fprofile-generate)
    target_link_options(weft_${name}_interface INTERFACE -fprofile-generate)
  else()
    target_compile_options(weft_${name} PRIVATE -fprofile-use -fprofile-partial-training
                           -Werror=missing-profile)
  endif()
endfunction()

# weft_add_layer(NAME FOLDER [HOT | COLD] [LAYERS lower...] [USES library...] [PRIVATELY library...]
#                [HEADER_ONLY library...])
#
# Makes weft::NAME, and compiles the sources under FOLDER/src as weft_NAME. Its headers are in
# FOLDER/include/weft/NAME, where only the layers that use it can see them.
#
# HOT          it is optimised at link time, together with the other such layers
# COLD         no packet passes through it, so it is compiled for a short build
# USES         libraries that its users get too
# PRIVATELY    libraries that its users are only linked with
# HEADER_ONLY  libraries that its users do not need
function(weft_add_layer name folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "HOT;COLD" "" "LAYERS;USES;PRIVATELY;HEADER_ONLY")
  set(folder ${PROJECT_SOURCE_DIR}/${folder})

  # The include folders and libraries that code needs to compile against the layer. They are kept
  # apart from its objects, so that a layer can be compiled without waiting for the layers below.
  set(includes ${folder}/include)
  set(libraries ${arg_USES})
  foreach(lower IN LISTS arg_LAYERS)
    get_property(more GLOBAL PROPERTY WEFT_LAYER_${lower}_INCLUDES)
    list(APPEND includes ${more})
    get_property(more GLOBAL PROPERTY WEFT_LAYER_${lower}_LIBRARIES)
    list(APPEND libraries ${more})
  endforeach()
  set_property(GLOBAL PROPERTY WEFT_LAYER_${name}_INCLUDES ${includes})
  set_property(GLOBAL PROPERTY WEFT_LAYER_${name}_LIBRARIES ${libraries})
  set_property(GLOBAL APPEND PROPERTY WEFT_INCLUDE_ROOTS ${folder}/include)

  weft_add_interface(${name})
  if(EXISTS ${folder}/include)
    target_include_directories(weft_${name}_interface INTERFACE $<BUILD_INTERFACE:${folder}/include>)
  endif()
  list(TRANSFORM arg_LAYERS PREPEND weft::)
  list(TRANSFORM arg_PRIVATELY REPLACE "(.+)" "$<LINK_ONLY:\\1>" OUTPUT_VARIABLE link_only)
  target_link_libraries(weft_${name}_interface INTERFACE ${arg_LAYERS} ${arg_USES} ${link_only})

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/src/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  if(NOT sources)
    return()
  endif()
  add_library(weft_${name} OBJECT ${sources})
  weft_set_compile_options(weft_${name})
  weft_compile_as_one(weft_${name})
  target_include_directories(weft_${name} PRIVATE ${folder}/src ${includes})
  target_link_libraries(weft_${name} PRIVATE ${libraries} ${arg_PRIVATELY} ${arg_HEADER_ONLY})
  if(NOT arg_HOT)
    target_compile_options(weft_${name} PRIVATE $<$<CONFIG:Release>:$<IF:$<BOOL:${arg_COLD}>,-Og,-O2>>)
  endif()
  if(arg_HOT AND WEFT_PROFILE)
    weft_apply_profile(${name})
  endif()
  if(arg_HOT AND WEFT_USE_LTO AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    set_target_properties(weft_${name} PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
    # With machine code in the objects too, the test programs can skip link-time optimisation.
    if(WEFT_BUILD_TESTS)
      target_compile_options(weft_${name} PRIVATE $<$<CONFIG:Release>:-ffat-lto-objects>)
    endif()
    weft_add_objects(${name} weft_${name} hot)
  else()
    weft_add_objects(${name} weft_${name} ${name})
  endif()
endfunction()
