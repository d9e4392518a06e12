find_package(GTest REQUIRED)
include(GoogleTest)
include(../support/planting.cmake)

set(designs "")

# Adds to `designs` a copy of a shipped module with a planted bug: in one of its files, the text
# RIGHT is changed to WRONG. Any further arguments go to weft_verilate.
function(weft_plant_design design block module parameters file right wrong)
  weft_plant_in_module(sources ${CMAKE_CURRENT_BINARY_DIR}/${design} ${module} ${file}
                       "${right}" "${wrong}")
  separate_arguments(parameters)
  set(designs ${designs} RTL ${design} BLOCK ${block} ${sources} PARAMETERS ${parameters} ${ARGN}
      OPTIONS -Wno-lint --unroll-count 4 PARENT_SCOPE)
endfunction()

# These designs differ from the model, but their answers are valid, so a fabric can run with them.
weft_plant_design(other_ingress_buffer ingress_buffer ingress_buffer
                  "Ports=9 Priorities=8 Cells=4096" admission.sv ">> 16" ">> 17")
weft_plant_design(other_credit_manager credit_manager credit_manager "Lanes=8"
                  credit_receiver.sv "received_q + offered" "received_q + offered / 2")
weft_plant_design(other_pfc pfc pfc "TickBits=32"
                  pfc.sv "is_pausing_o && refresh_left_o == '0" "1'b0" SKIP_IDLE)
weft_plant_design(other_ecn_marker ecn_marker ecn_marker "QueueBits=24"
                  ecn_marker.sv "queue_bytes_i > kmin_bytes_i" "queue_bytes_i > kmax_bytes_i")
weft_plant_design(other_router router route_selector "Ports=12"
                  route_selector.sv "!levels_i" "levels_i" SKIP_IDLE)
weft_plant_design(other_arbiter arbiter islip "Ports=8 Lanes=8 Iterations=4"
                  islip.sv "if (commit_i)" "if (1'b0)")
weft_plant_design(other_reduction_alu reduction_alu reduction_alu "Words=1"
                  float_adder.sv "{sign_q, " "{!sign_q, ")
weft_plant_design(flushing_alu reduction_alu reduction_alu "Words=1"
                  float_adder.sv "Infinity : rounded}" "Infinity : rounded >> FractionBits == '0 ? '0 : rounded}")
weft_plant_design(finite_alu reduction_alu reduction_alu "Words=1"
                  float_adder.sv "is_nan_q ? QuietNan" "is_nan_q || is_infinite_q ? '0")
weft_plant_design(other_dma_engine dma_engine dma_engine "Tags=32"
                  dma_engine.sv "13'd128 <<" "13'd64 <<")
# These designs give invalid answers.
weft_plant_design(corrupting_switch switch packet_switch "Lids=8"
                  switch_output.sv "data[FecnBit-1:0]" "data[FecnBit-1:1], 1'b1")
weft_plant_design(double_grants arbiter islip "Ports=8 Lanes=8 Iterations=4"
                  islip.sv " & ~matched_inputs" "")
weft_plant_design(leaking_cells ingress_buffer ingress_buffer "Ports=9 Priorities=8 Cells=4096"
                  cell_queues.sv "left_stacked + CountBits'(pops)" "left_stacked")

set(late BLOCK ecn_marker TOP late_marker SOURCES late_marker.sv SEARCH ${WEFT_RTL_DIR} LATENCY 2)
weft_add_program(weft_other_rtl ${designs}
  RTL faulty_engine BLOCK reduction_engine TOP faulty_engine SOURCES faulty_engine.sv
      SEARCH ${WEFT_RTL_DIR} PORTS result_*=sum_*
  RTL late ${late} PORTS kmin_bytes_i=KMIN mark_o=!spare *_o=*_o
  RTL stray ${late} PORTS kmin_bytes_i=KMIN mark_o=!spare ask_*=frame_*
  RTL unmapped ${late} PORTS kmin_bytes_i=KMIN
  RTL misspelt ${late} PORTS kmin_bytes_i=KMIN mark_o=!spare requst_i=request_i)

weft_add_tests(weft_cosim_tests .)
target_link_libraries(weft_cosim_tests PRIVATE weft::cosim)
add_dependencies(weft_cosim_tests weft_other_rtl frame_rtl)

include(verilating/verilating.cmake)
add_subdirectory(frames)
add_subdirectory(../block_timing block_timing)
