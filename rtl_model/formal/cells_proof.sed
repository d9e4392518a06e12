# The planted bug: a pushed cell is linked behind the cell that is being popped, and so is lost.
s/ && !(pops_last && pop_queue_i == push_queue_i)//
