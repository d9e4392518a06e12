# What `cmake --install` installs. The target weft_installed builds just that.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(WEFT_PACKAGE_DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/weft)
set(WEFT_OBJECT_DESTINATION ${CMAKE_INSTALL_LIBDIR}/weft)
set(WEFT_DATA_DESTINATION ${CMAKE_INSTALL_DATADIR}/weft)
set(WEFT_DOC_DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/weft)
set(staging ${PROJECT_BINARY_DIR}/staging)

# The program. It remembers the folders of libraries outside the system's, such as SYSTEMC_HOME.
set_target_properties(weft PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS weft)

# Shell completion. Debian's zsh searches vendor-completions under /usr, and site-functions only
# under /usr/local. Other builds of zsh search site-functions. So both folders get the script.
set(share ${CMAKE_INSTALL_DATAROOTDIR})
install(FILES tools/cli/completion/weft.bash RENAME weft DESTINATION ${share}/bash-completion/completions)
install(FILES tools/cli/completion/weft.fish DESTINATION ${share}/fish/vendor_completions.d)
foreach(folder IN ITEMS site-functions vendor-completions)
  install(FILES tools/cli/completion/weft.zsh RENAME _weft DESTINATION ${share}/zsh/${folder})
endforeach()

# A bundle is a group of objects that are linked into one object, which weftConfig.cmake imports.
# That link does the link-time optimisation and leaves plain machine code, so a user's compiler and
# flags need not be the same as Weft's.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 crashes if it partitions such a link.
  set(finish_lto -flto -flto-partition=none -flinker-output=nolto-rel)
endif()
get_property(WEFT_BUNDLES GLOBAL PROPERTY WEFT_BUNDLES)
list(REMOVE_DUPLICATES WEFT_BUNDLES)
file(MAKE_DIRECTORY ${staging})
set(bundle_files "")
foreach(bundle IN LISTS WEFT_BUNDLES)
  get_property(libraries GLOBAL PROPERTY WEFT_BUNDLE_${bundle}_LIBRARIES)
  list(TRANSFORM libraries REPLACE "(.+)" "$<TARGET_OBJECTS:\\1>" OUTPUT_VARIABLE objects)
  add_custom_command(OUTPUT ${staging}/${bundle}.o DEPENDS ${libraries} ${objects}
    COMMAND ${CMAKE_CXX_COMPILER} -r -nostdlib ${finish_lto} -o ${staging}/${bundle}.o ${objects}
    COMMENT "Linking ${bundle}.o" COMMAND_EXPAND_LISTS VERBATIM)
  list(APPEND bundle_files ${staging}/${bundle}.o)

  # Layers that share a bundle are always linked together, so each needs the others' libraries.
  get_property(sharers GLOBAL PROPERTY WEFT_BUNDLE_${bundle}_INTERFACES)
  list(REMOVE_DUPLICATES sharers)
  foreach(name IN LISTS sharers)
    set(others ${sharers})
    list(REMOVE_ITEM others ${name})
    list(TRANSFORM others REPLACE "(.+)" "$<INSTALL_INTERFACE:$<LINK_ONLY:weft::\\1>>")
    target_link_libraries(weft_${name}_interface INTERFACE ${others}
                          $<INSTALL_INTERFACE:$<TARGET_OBJECTS:weft::${bundle}_bundle>>)
  endforeach()
endforeach()
add_custom_target(weft_installed ALL DEPENDS ${bundle_files})
add_dependencies(weft_installed weft)
install(FILES ${bundle_files} DESTINATION ${WEFT_OBJECT_DESTINATION})

# The targets and their headers.
get_property(interfaces GLOBAL PROPERTY WEFT_INTERFACES)
list(TRANSFORM interfaces REPLACE "(.+)" "weft_\\1_interface")
install(TARGETS ${interfaces} EXPORT weft INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
get_property(WEFT_INCLUDE_ROOTS GLOBAL PROPERTY WEFT_INCLUDE_ROOTS)
configure_file(cmake/install_headers.cmake.in ${staging}/install_headers.cmake @ONLY)
install(SCRIPT ${staging}/install_headers.cmake)
install(FILES tools/cli/src/main.cpp DESTINATION ${WEFT_DATA_DESTINATION})
target_sources(weft_program_interface INTERFACE
               $<INSTALL_INTERFACE:${WEFT_DATA_DESTINATION}/main.cpp>)
if(WEFT_HAS_VERILATOR)
  install(TARGETS weft_verilated EXPORT weft ARCHIVE DESTINATION ${WEFT_OBJECT_DESTINATION}
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/weft/verilated)
  install(FILES testbenches/verilated/verilated_instance.hpp
          DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/weft/verilated)
  # For a user whose Verilator is another version: see weftConfig.cmake.in.
  install(DIRECTORY testbenches/verilated/ testbenches/cosim/designs
          DESTINATION ${WEFT_DATA_DESTINATION}/verilated)
endif()

# The CMake package.
install(EXPORT weft NAMESPACE weft:: FILE weftTargets.cmake DESTINATION ${WEFT_PACKAGE_DESTINATION})
configure_package_config_file(cmake/weftConfig.cmake.in ${staging}/weftConfig.cmake
                              INSTALL_DESTINATION ${WEFT_PACKAGE_DESTINATION}
                              PATH_VARS WEFT_OBJECT_DESTINATION WEFT_DATA_DESTINATION
                              NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(${staging}/weftConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${staging}/weftConfig.cmake ${staging}/weftConfigVersion.cmake
              cmake/FindWeftSystemC.cmake cmake/WeftFunctions.cmake cmake/WeftVerilator.cmake
              cmake/verilate.cmake cmake/check_write_order.cmake
        DESTINATION ${WEFT_PACKAGE_DESTINATION})

# Scenarios, RTL and documents. The presets are compiled in.
foreach(path IN LISTS WEFT_SCENARIO_FILES)
  cmake_path(GET path PARENT_PATH folder)
  install(FILES ${WEFT_SCENARIO_DIR}/${path} DESTINATION ${WEFT_DATA_DESTINATION}/scenarios/${folder})
endforeach()
install(DIRECTORY ${WEFT_RTL_DIR}/ DESTINATION ${WEFT_DATA_DESTINATION}/rtl)
install(FILES README.md LICENSE cmake/copyright DESTINATION ${WEFT_DOC_DESTINATION})
install(DIRECTORY docs examples DESTINATION ${WEFT_DOC_DESTINATION} USE_SOURCE_PERMISSIONS
        PATTERN build EXCLUDE REGEX "/examples/CMakeLists\\.txt$" EXCLUDE)
foreach(package IN ITEMS libcli11-dev libjs-chart.js libprotozero-dev nlohmann-json3-dev verilator)
  install(FILES /usr/share/doc/${package}/copyright OPTIONAL RENAME ${package}
          DESTINATION ${WEFT_DOC_DESTINATION}/third-party)
endforeach()
# The reference that scripts/api-reference writes, if it has been run.
install(DIRECTORY ${PROJECT_BINARY_DIR}/api DESTINATION ${WEFT_DOC_DESTINATION} OPTIONAL)
