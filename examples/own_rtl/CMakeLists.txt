cmake_minimum_required(VERSION 3.21)
project(own_rtl LANGUAGES CXX)

find_package(weft 0.1 REQUIRED)

# The port map. Each entry is Weft's name = this module's name, and "!" inverts the port.
set(ports
    Lanes=NUM_VL clk_i=clk rst_ni=!rst buffer_blocks_i=cfg_depth
    send_i=tx_sop send_lane_i=tx_vl send_blocks_i=tx_len credits_o=tx_avail
    receive_i=rx_sop receive_lane_i=rx_vl receive_blocks_i=rx_len overrun_o=!rx_ok
    release_i=deq release_lane_i=deq_vl release_blocks_i=deq_len
    update_i=fc_in update_lane_i=fc_in_vl update_limit_i=fc_in_fccl update_sent_i=fc_in_fctbs
    has_news_o=fc_req advertise_i=fc_ack advertise_lane_i=fc_ack_vl
    limit_o=fccl blocks_sent_o=fctbs)

# To show how a bug is caught, make a copy that counts one block too few when the sender's total
# wraps.
set(planted ${CMAKE_CURRENT_BINARY_DIR}/off_by_one/vl_credits.sv)
weft_plant(${CMAKE_CURRENT_SOURCE_DIR}/vl_credits.sv ${planted}
           "fctbs[vl] + sent" "fctbs[vl] + sent - 12'(sent > ~fctbs[vl])")

weft_add_program(own_rtl
  RTL vl_credits BLOCK credit_manager TOP vl_credits SOURCES vl_credits.sv PORTS ${ports}
      OPTIONS --coverage-line
  RTL off_by_one BLOCK credit_manager TOP vl_credits SOURCES ${planted} PORTS ${ports})

enable_testing()
add_test(NAME Example.OwnRtl COMMAND ${PROJECT_SOURCE_DIR}/run results)
set_tests_properties(Example.OwnRtl PROPERTIES ENVIRONMENT OWN_RTL=$<TARGET_FILE:own_rtl>)
