# The planted bug: an account resumes while its headroom still holds packets.
s/is_drained_q <= frees && drains;/is_drained_q <= frees;/
