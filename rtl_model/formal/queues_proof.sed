# A pop right behind another reads the head that the first has yet to replace.
s/assign head = is_behind_q ? link :/assign head =/
