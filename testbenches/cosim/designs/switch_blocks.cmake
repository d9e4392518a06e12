# These sizes suit a switch of up to 64 ports, with any preset except `ideal`, whose cell is one
# byte. Loops are not unrolled, because 64 x 64 ports would then take minutes to compile.
set(rolled OPTIONS --unroll-count 4)
weft_ship_rtl(ingress_buffer BLOCK ingress_buffer
              PARAMETERS Ports=64 Priorities=8 Cells=1048576 AlphaBits=28)
weft_ship_rtl(credit_manager BLOCK credit_manager PARAMETERS Lanes=15 CounterBits=12 BufferBits=24)
weft_ship_rtl(pfc BLOCK pfc PARAMETERS Priorities=8 TickBits=48)
weft_ship_rtl(ecn_marker BLOCK ecn_marker PARAMETERS QueueBits=32)
weft_ship_rtl(route_selector BLOCK router PARAMETERS Ports=64 LevelBits=8 ${rolled})
weft_ship_rtl(islip BLOCK arbiter PARAMETERS Ports=64 Lanes=15 Iterations=4 SizeBits=16 ${rolled})
