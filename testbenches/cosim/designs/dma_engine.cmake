weft_ship_rtl(dma_engine BLOCK dma_engine PARAMETERS Tags=1024 AddressBits=48 LengthBits=20)
