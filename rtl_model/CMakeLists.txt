# The SystemC blocks, which are templates, as <weft/rtl/...>.
set(include_root ${PROJECT_BINARY_DIR}/include/rtl)
file(MAKE_DIRECTORY ${include_root}/weft)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/systemc ${include_root}/weft/rtl SYMBOLIC)
add_library(weft_rtl INTERFACE)
add_library(weft::rtl ALIAS weft_rtl)
target_include_directories(weft_rtl INTERFACE ${include_root})
target_link_libraries(weft_rtl INTERFACE PkgConfig::SystemC)
