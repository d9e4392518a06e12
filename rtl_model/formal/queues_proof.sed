# The planted bug: the second of two consecutive pops reads the queue's old head.
s/assign head = is_behind_q ? link :/assign head =/
