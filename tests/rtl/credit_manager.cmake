weft_add_bench(credit_manager
  VARIANTS "typical Lanes=2 CounterBits=12 BufferBits=16"
           "narrow Lanes=3 CounterBits=4 BufferBits=4"
  BUG credit_receiver.sv "(receive_blocks_i) > free_blocks_o" "(receive_blocks_i) >= free_blocks_o")
