weft_ship_rtl(reduction_alu BLOCK reduction_alu PARAMETERS Words=2)
