weft_add_bench(pipelined_islip
  VARIANTS "typical Ports=4 Lanes=2 Iterations=2 SizeBits=7"
           "odd Ports=5 Lanes=3 Iterations=3 SizeBits=2"
  BUG pipelined_islip.sv "!(ends && continues && lane == counted_lane_q)" "1'b1")
