# Each file says with weft_ship_rtl which RTL its adapter drives by default.
if(WEFT_HAS_VERILATOR)
  file(GLOB designs CONFIGURE_DEPENDS *.cmake)
  foreach(design IN LISTS designs)
    include(${design})
  endforeach()
endif()
