weft_ship_rtl(reduction_engine BLOCK reduction_engine
              PARAMETERS Children=16 Alus=4 Words=4 Slots=128 Vectors=256)
