# Times logic.v, whose top module is $MODULE. Inputs change and outputs are required at the clock
# edge. The clock period is zero, so the worst slack is the negative of the minimum period.
foreach part [lsort -dictionary [glob part_*.lib]] { read_liberty $part }
set_cmd_units -time ns
read_verilog logic.v
link_design $env(MODULE)
create_clock -name clock -period 0 [get_ports clk_i]
set_input_delay 0 -clock clock [delete_from_list [all_inputs] [get_ports clk_i]]
set_output_delay 0 -clock clock [all_outputs]
report_checks -digits 3
report_worst_slack -digits 3
