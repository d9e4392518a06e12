// A round-robin arbiter: it chooses the first requester after the one that was served last. The
// choice is combinational, and is meaningless while there is no request.
module round_robin #(
    parameter  int Count     = 2,
    localparam int IndexBits = Count > 1 ? $clog2(Count) : 1
) (
    input  logic                 clk_i,
    input  logic                 rst_ni,
    input  logic [    Count-1:0] request_i,
    output logic [IndexBits-1:0] choice_o,
    input  logic                 serve_i
);
  logic [IndexBits-1:0] served_q;

  always_comb begin
    choice_o = '0;
    for (int index = Count - 1; index >= 0; index--) begin
      if (request_i[index]) choice_o = IndexBits'(index);
    end
    for (int index = Count - 1; index > 0; index--) begin
      if (request_i[index] && IndexBits'(index) > served_q) choice_o = IndexBits'(index);
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) served_q <= '0;
    else if (serve_i) served_q <= choice_o;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni && serve_i && request_i != '0) begin : choice_was_requested
      assert (request_i[choice_o]);
    end
  end
`endif
endmodule
