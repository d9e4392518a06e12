weft_add_bench(pfc
  VARIANTS "typical Priorities=8 TickBits=20" "odd Priorities=3 TickBits=51"
  BUG pfc.sv "wanted_i | told_q" "wanted_i")
