weft_add_bench(route_selector
  VARIANTS "typical Ports=16 LevelBits=8" "odd Ports=3 LevelBits=1"
  BUG route_selector.sv "position >= 0" "position > 0")
