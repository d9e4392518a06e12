weft_add_bench(cell_queues
  VARIANTS "typical Cells=32 Queues=8" "odd Cells=3 Queues=1"
  BUG cell_queues.sv "pops_last && pop_queue_i == push_queue_i" "pops_last")
