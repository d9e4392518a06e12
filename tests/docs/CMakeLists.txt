function(weft_add_docs_test name)
  add_test(NAME Docs.${name} COMMAND ${WEFT_PYTHON} -B ${ARGN})
  set(environment WEFT=$<TARGET_FILE:weft> WEFT_BUILD=${PROJECT_BINARY_DIR}
                  WEFT_HAS_RTL=$<BOOL:${WEFT_HAS_VERILATOR}>)
  set_tests_properties(Docs.${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900)
endfunction()

set(root ${PROJECT_SOURCE_DIR})
file(GLOB_RECURSE pages RELATIVE ${root} CONFIGURE_DEPENDS ${root}/docs/*.md)
file(GLOB guides RELATIVE ${root} CONFIGURE_DEPENDS ${root}/examples/*/README.md)
foreach(page IN LISTS pages guides ITEMS README.md)
  string(REGEX REPLACE "^docs/|\\.md$" "" name ${page})
  weft_add_docs_test(${name} ${CMAKE_CURRENT_SOURCE_DIR}/check_page.py ${root}/${page})
endforeach()
if(NOT WEFT_INSTALL)
  # The tutorial installs Weft, to build the reader's RTL against it.
  set_tests_properties(Docs.learning/tutorial PROPERTIES DISABLED ON)
endif()
weft_add_docs_test(WholeManual ${CMAKE_CURRENT_SOURCE_DIR}/manual_test.py)
