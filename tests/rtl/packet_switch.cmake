weft_add_bench(packet_switch
  VARIANTS "small Ports=4 Lanes=2 LaneCells=32 PacketCells=17 OutputCells=16 Iterations=2 Lids=16"
           "odd Ports=3 Lanes=3 LaneCells=5 PacketCells=3 OutputCells=1 Iterations=1 Lids=5"
  BUG switch_output.sv "OutputCells + 2 * PacketCells" "OutputCells + 1")
# The switch has no SystemC twin, so the bench's own checks must find its too short output ring.
set_tests_properties(Lockstep.packet_switch_planted PROPERTIES
                     PASS_REGULAR_EXPRESSION "cycle [0-9]+: it is untrue that (a packet|the switch dr)")
