weft_ship_rtl(pipelined_switch BLOCK switch
              PARAMETERS Ports=4 Lanes=2 LaneCells=256 PacketCells=65 OutputCells=64 Iterations=2 Lids=64)
