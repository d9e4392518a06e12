weft_add_bench(ingress_buffer
  VARIANTS "typical Ports=4 Priorities=2 Cells=64 AlphaBits=20"
           "odd Ports=3 Priorities=3 Cells=23 AlphaBits=17"
  BUG admission.sv "to_shared <= free_shared_o" "to_shared < free_shared_o")
