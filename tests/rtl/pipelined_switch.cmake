weft_add_bench(pipelined_switch
  VARIANTS "shipped Ports=4 Lanes=2 LaneCells=256 PacketCells=65 OutputCells=64 Iterations=2 Lids=64"
           "odd Ports=3 Lanes=3 LaneCells=5 PacketCells=3 OutputCells=1 Iterations=1 Lids=5"
  BUG pipelined_credits.sv "<= blocks_out[offered_lane*12+:12]" "<= blocks_out[next_lane*12+:12]")
# The switch has no SystemC twin, so the bench's own checks must find the credit update that mixes
# two lanes.
set_tests_properties(Lockstep.pipelined_switch_planted PROPERTIES
                     PASS_REGULAR_EXPRESSION "cycle [0-9]+: it is untrue that an update counts")
