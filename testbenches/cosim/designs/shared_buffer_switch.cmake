# Verilator's DFG pass is off: it would join the ports' wide vectors one piece at a time, which
# takes three times as long as the rest of a cycle. Loops are not unrolled, for a shorter build.
weft_ship_rtl(shared_buffer_switch BLOCK switch
              PARAMETERS Ports=8 Cells=16384 CellBeats=4 FrameCells=36 RingCells=64 Routes=1024
              OPTIONS -fno-dfg --unroll-count 8)
