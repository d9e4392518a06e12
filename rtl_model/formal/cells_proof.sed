# A push is linked behind the very cell that is being popped, and is lost.
s/ && !(pops_last && pop_queue_i == push_queue_i)//
