weft_add_bench(ecn_marker
  VARIANTS "typical QueueBits=24" "wide QueueBits=53"
  BUG ecn_marker.sv "queue_bytes_i > kmax_bytes_i" "queue_bytes_i >= kmax_bytes_i")
