# The benches of the blocks of shared_buffer_switch. Each block's first variant has the same sizes
# as in that switch, unless those are too large for the bench to fill.
weft_add_bench(frame_parser
  VARIANTS "typical FrameBeats=5"
  BUG frame_parser.sv "is_tagged_q ? 16'd18 : 16'd14" "16'd14")
weft_add_bench(route_lookup
  VARIANTS "typical Ports=8 Routes=24 TagBits=23"
  BUG route_lookup.sv "index < 32'(route_count_i)" "index <= 32'(route_count_i)")
weft_add_bench(port_selector
  VARIANTS "typical Ports=8 LevelBits=8 TagBits=1" "odd Ports=3 LevelBits=2 TagBits=5"
  BUG port_selector.sv "position >= top - BitsPerStage" "position > top - BitsPerStage")
weft_add_bench(buffer_manager
  VARIANTS "typical Ports=4 Priorities=2 Cells=100 SizeBits=4 Verdicts=8 TagBits=4"
           "odd Ports=3 Priorities=1 Cells=15 SizeBits=2 Verdicts=3 TagBits=1"
  BUG account_table.sv "writer = 0; writer < 2; writer++) begin\n          if"
                       "writer = reader; writer <= reader; writer++) begin\n          if")
weft_add_bench(linked_queues
  VARIANTS "typical Cells=64 Queues=8" "odd Cells=5 Queues=3"
  BUG linked_queues.sv "is_behind_q <= is_following_q &&" "is_behind_q <= popped_valid_o &&")
weft_add_bench(port_scheduler
  VARIANTS "typical CountBits=9 SizeBits=6 QuantumBits=20"
  BUG port_scheduler.sv "leaves && has_rival_q" "leaves")
weft_add_bench(red_threshold
  VARIANTS "typical Queues=12"
  BUG red_threshold.sv "drawn > 33'(kmax_q)" "drawn[31:0] > kmax_q")
weft_add_bench(frame_editor
  VARIANTS "typical HeaderBytes=32"
  BUG frame_editor.sv "16'(folded[2:0]) + 1'b1" "16'(folded[2:0])")
weft_add_bench(axi_lite_port
  VARIANTS "typical AddressBits=8"
  BUG axi_lite_port.sv "wstrb_i == '1" "wstrb_i != '0")

# An account that has missed a write fails an assertion before any output shows it.
set_tests_properties(Lockstep.buffer_manager_planted PROPERTIES
                     PASS_REGULAR_EXPRESSION "ssertion|in SystemC and .* in Verilog")
