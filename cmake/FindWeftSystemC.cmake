# Finds SystemC, as weft::systemc. In order, it takes:
#
# 1. the SystemCLanguage package, which a SystemC built with CMake installs;
# 2. the prefix that SYSTEMC_HOME names, as a CMake or an environment variable;
# 3. what pkg-config knows as `systemc`.
#
# If SYSTEMC_HOME is set, a SystemC that came with the system is never taken.

# Sets weft_systemc_library (what to link), weft_systemc_file (the library's file) and
# weft_systemc_includes. If SystemC is not found, weft_systemc_remedy says what to do.
function(weft_locate_systemc)
  set(library "")
  set(file "")
  set(includes "")
  set(remedy "")
  if(NOT SYSTEMC_HOME)
    set(SYSTEMC_HOME "$ENV{SYSTEMC_HOME}")
  endif()
  if(SYSTEMC_HOME)
    set(search HINTS ${SYSTEMC_HOME} NO_SYSTEM_ENVIRONMENT_PATH NO_CMAKE_PACKAGE_REGISTRY
               NO_CMAKE_SYSTEM_PATH)
  else()
    set(search "")
  endif()
  if(NOT TARGET SystemC::systemc)
    find_package(SystemCLanguage CONFIG QUIET ${search})
  endif()

  if(TARGET SystemC::systemc)
    set(library SystemC::systemc)
    get_target_property(is_imported SystemC::systemc IMPORTED)
    if(is_imported)
      get_target_property(file SystemC::systemc LOCATION)
    endif()
    get_target_property(includes SystemC::systemc INTERFACE_INCLUDE_DIRECTORIES)
    list(TRANSFORM includes REPLACE "^\\$<BUILD_INTERFACE:(.*)>$" "\\1")
  elseif(SYSTEMC_HOME)
    file(GLOB folders ${SYSTEMC_HOME}/lib*)  # such as lib, lib64 or lib-linux64
    find_library(weft_systemc_in_home systemc PATHS ${folders}
                 PATH_SUFFIXES ${CMAKE_LIBRARY_ARCHITECTURE} NO_DEFAULT_PATH NO_CACHE)
    find_package(Threads QUIET)  # for a static library
    if(weft_systemc_in_home)
      set(library ${weft_systemc_in_home} ${CMAKE_THREAD_LIBS_INIT})
      set(file ${weft_systemc_in_home})
    endif()
    set(includes ${SYSTEMC_HOME}/include)
    set(remedy "SYSTEMC_HOME is ${SYSTEMC_HOME}, which must have include/systemc and lib*/libsystemc.")
  else()
    find_package(PkgConfig QUIET)
    if(PKG_CONFIG_FOUND)
      pkg_check_modules(WeftSystemCPkg QUIET IMPORTED_TARGET systemc)
    endif()
    if(WeftSystemCPkg_FOUND)
      set(library PkgConfig::WeftSystemCPkg)
      set(file ${pkgcfg_lib_WeftSystemCPkg_systemc})
      set(includes ${WeftSystemCPkg_INCLUDE_DIRS} ${WeftSystemCPkg_INCLUDEDIR})
    endif()
    set(remedy "Install libsystemc-dev and pkg-config, or set SYSTEMC_HOME to your own SystemC.")
  endif()
  set(weft_systemc_library ${library} PARENT_SCOPE)
  set(weft_systemc_file ${file} PARENT_SCOPE)
  set(weft_systemc_includes ${includes} PARENT_SCOPE)
  set(weft_systemc_remedy ${remedy} PARENT_SCOPE)
endfunction()

# SystemC's headers refer to a symbol that names a C++ standard, so code links only if it names the
# standard that the library was built with. This reads that standard from the library, so that code
# can be compiled with the same standard or any later one.
function(weft_match_systemc_standard file)
  file(STRINGS ${file} symbol REGEX "sc_api_version_[0-9_]+cxx20[0-9]+L" LIMIT_COUNT 1)
  if(symbol MATCHES "cxx(20([0-9][0-9])[0-9][0-9]L)")
    target_compile_definitions(weft::systemc INTERFACE SC_CPLUSPLUS=${CMAKE_MATCH_1})
    if(cxx_std_${CMAKE_MATCH_2} IN_LIST CMAKE_CXX_COMPILE_FEATURES)
      target_compile_features(weft::systemc INTERFACE cxx_std_${CMAKE_MATCH_2})
    endif()
  endif()
endfunction()

weft_locate_systemc()
unset(weft_systemc_headers)
unset(WeftSystemC_VERSION)
find_path(weft_systemc_headers sysc/kernel/sc_ver.h PATHS ${weft_systemc_includes}
          NO_DEFAULT_PATH NO_CACHE)
if(weft_systemc_headers)
  file(STRINGS ${weft_systemc_headers}/sysc/kernel/sc_ver.h WeftSystemC_VERSION
       REGEX "^#define SC_VERSION_(MAJOR|MINOR|PATCH) ")
  list(TRANSFORM WeftSystemC_VERSION REPLACE "[^0-9]" "")
  list(JOIN WeftSystemC_VERSION . WeftSystemC_VERSION)
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(WeftSystemC
  REQUIRED_VARS weft_systemc_headers weft_systemc_library VERSION_VAR WeftSystemC_VERSION
  REASON_FAILURE_MESSAGE "${weft_systemc_remedy}")

if(WeftSystemC_FOUND AND NOT TARGET weft::systemc)
  add_library(weft::systemc INTERFACE IMPORTED GLOBAL)
  target_link_libraries(weft::systemc INTERFACE ${weft_systemc_library})
  target_include_directories(weft::systemc INTERFACE ${weft_systemc_headers})
  if(EXISTS "${weft_systemc_file}")
    weft_match_systemc_standard(${weft_systemc_file})
  endif()
endif()
