weft_ship_rtl(shared_buffer_switch BLOCK switch
              PARAMETERS Ports=8 Cells=16384 CellBeats=4 FrameCells=36 RingCells=64 Routes=1024)
