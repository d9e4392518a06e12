# The planted bug: the receiver advertises one block more than it has.
s/assign limit_o = received_q + offered;/assign limit_o = received_q + offered + 1'b1;/
