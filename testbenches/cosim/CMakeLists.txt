# Nothing depends on this layer: it registers itself with the harness.
weft_add_layer(cosim testbenches/cosim LAYERS traces pins)

# Each file says with weft_ship_rtl which RTL its adapter drives by default.
if(WEFT_HAS_VERILATOR)
  file(GLOB designs CONFIGURE_DEPENDS *.cmake)
  foreach(design IN LISTS designs)
    include(${design})
  endforeach()
endif()
