# How `cpack` makes a Debian package of what is installed.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Weft maintainers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION electronics)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "The weft program, which simulates InfiniBand, RoCEv2, Ultra Ethernet and
Omni-Path fabrics, with its scenarios, RTL and manual. The headers and the
CMake package let you use the models in a simulation of your own.")
set(CPACK_STRIP_FILES ON)

# dpkg-shlibdeps adds the program's libraries. These are for find_package(weft).
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(depends libfmt-dev libpcap-dev libsystemc-dev libtomlplusplus-dev pkg-config zlib1g-dev)
set(recommends "cmake (>= 3.21)" g++ make)
if(WEFT_HAS_VERILATOR)
  list(APPEND recommends verilator)
endif()
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
list(JOIN recommends ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)

include(CPack)
