# Builds the examples inside Weft's own tree, for the tests. Each folder is also a standalone
# project that calls find_package(weft). Weft's targets already exist here, so that call is given an
# empty package.
include(CMakePackageConfigHelpers)
set(weft_DIR ${CMAKE_CURRENT_BINARY_DIR})
file(CONFIGURE OUTPUT weftConfig.cmake CONTENT "")
write_basic_package_version_file(weftConfigVersion.cmake COMPATIBILITY SameMajorVersion)

add_subdirectory(fetched)
add_subdirectory(own_blocks)
add_subdirectory(own_memory)
add_subdirectory(own_routing)
add_subdirectory(own_sc_main)
if(WEFT_HAS_VERILATOR)
  add_subdirectory(frame_rtl)
  add_subdirectory(own_rtl)
endif()

# These examples show the current interface, so they must not use anything in compat/.
set_target_properties(own_blocks own_memory own_routing own_sc_main PROPERTIES WEFT_NO_COMPAT ON)
