weft_add_bench(dma_engine
  VARIANTS "typical Tags=32 AddressBits=48 LengthBits=20"
           "odd Tags=5 AddressBits=15 LengthBits=13"
           "single Tags=1 AddressBits=64 LengthBits=14"
  BUG dma_engine.sv "page_bytes < most_bytes ? page_bytes" "page_bytes < 13'd64 ? page_bytes")
