# Test designs that exchange whole frames. The well-behaved designs are in examples/frame_rtl.

set(examples ${PROJECT_SOURCE_DIR}/examples/frame_rtl)
set(delay_line BLOCK link TOP delay_line SOURCES ${examples}/delay_line.sv)
weft_add_program(weft_frame_designs SOURCES register_switch_driver.cpp
  RTL registers BLOCK switch TOP register_switch SOURCES register_switch.sv
  RTL long_delay ${delay_line} PARAMETERS CYCLES=125 SKIP_IDLE
  RTL narrow_delay ${delay_line} PARAMETERS BYTES=3 CYCLES=1
  RTL meddler BLOCK link TOP meddler SOURCES meddler.sv
  RTL two_clocks BLOCK link TOP two_clock_fifo SOURCES two_clock_fifo.sv
  RTL mac BLOCK link TOP small_mac SOURCES small_mac.sv
  RTL repeater BLOCK link TOP xgmii_repeater SOURCES xgmii_repeater.sv
  RTL responder BLOCK adapter TOP responder SOURCES responder.sv PORTS s_axis_*=in_* m_axis_*=out_*
  RTL requester BLOCK adapter TOP requester SOURCES requester.sv
  RTL sender BLOCK adapter TOP write_sender SOURCES ${examples}/write_sender.sv PARAMETERS PAYLOAD=64)

weft_add_tests(weft_frame_tests .)
add_dependencies(weft_frame_tests weft_frame_designs frame_rtl)
