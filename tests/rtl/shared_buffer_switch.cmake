weft_add_bench(shared_buffer_switch
  VARIANTS "shipped Ports=8 Cells=16384 CellBeats=4 FrameCells=36 RingCells=64 Routes=1024"
           "odd Ports=3 Cells=70 CellBeats=1 FrameCells=3 RingCells=8 Routes=6"
  BUG ethernet_egress.sv "(32'(size_bytes_i) - 1) /" "32'(size_bytes_i) /")
# The switch has no SystemC twin, so an assertion or the bench must find the extra cell.
set_tests_properties(Lockstep.shared_buffer_switch_planted PROPERTIES
                     PASS_REGULAR_EXPRESSION "ssertion|it is untrue that a (frame|packet)")
target_include_directories(rtl_benches PRIVATE ${PROJECT_SOURCE_DIR}/testbenches/cosim/src/drivers)
