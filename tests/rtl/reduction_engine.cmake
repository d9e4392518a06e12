weft_add_bench(reduction_engine
  VARIANTS "typical Children=4 Alus=2 Words=1 Slots=16 Vectors=16"
           "odd Children=3 Alus=1 Words=2 Slots=5 Vectors=7"
  BUG operand_bank.sv "written_q <= wanted_vector_i" "written_q < wanted_vector_i")
