# Tests of weft_verilate on large designs, unpacked ports and unusual parameters.

set(here ${CMAKE_CURRENT_LIST_DIR})
string(REPEAT x 20000 filler)
weft_verilate(large TOP large_design SOURCES ${here}/large_design.sv PARAMETERS Stages=200
              OPTIONS --output-split 200 "-DCOMMENT=\"/*${filler}*/\"")
weft_verilate(arrays TOP arrays SOURCES ${here}/arrays.sv BLOCK link
              PORTS lane_*=rising_* *_out=*_o mac=address_o lane_i[1]=wide_i[0]
              PARAMETERS "Address=48'h0200_0000_00fe" "Label=\"a=b c\"" "Key=128'h1" Count=4)
weft_verilate(arrays_netlist NETLIST TOP arrays SOURCES ${here}/arrays.sv
              PARAMETERS "Address=48'h0200" "Label=\"a=b c\"" Count=010 "Mask=4'b0110" Less=-3
                         "Key=128'h1_0000_0000_0000_0000")
weft_verilate(write_order TOP write_order SOURCES ${here}/write_order.sv)

add_executable(weft_verilating_tests ${here}/verilating_test.cpp)
weft_set_compile_options(weft_verilating_tests)
target_compile_definitions(weft_verilating_tests PRIVATE
                           WEFT_VERILATED_DIR="${CMAKE_CURRENT_BINARY_DIR}/verilated")
target_link_libraries(weft_verilating_tests PRIVATE weft_rtl_large weft_rtl_arrays
                      weft_rtl_arrays_netlist weft_rtl_write_order GTest::gtest_main)
gtest_discover_tests(weft_verilating_tests DISCOVERY_TIMEOUT 60)
