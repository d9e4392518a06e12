# The planted bug: a later iteration grants an input that is already matched.
s/\(request_i\[out\*Ports+:Ports\]\) & ~matched_inputs/\1/
