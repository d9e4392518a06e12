weft_add_bench(islip
  VARIANTS "typical Ports=8 Lanes=2 Iterations=2 SizeBits=13"
           "odd Ports=9 Lanes=3 Iterations=3 SizeBits=4"
  BUG islip.sv "if (iteration == 0) first_grants" "first_grants")
