// Proves that islip's grants are a matching, for any values of its pointers: each grant was
// requested, and no input or output has two grants. With as many iterations as ports, the matching
// is also maximal, so no request could be added to it.
module matching_proof #(
    parameter int Ports = 4
) (
    input logic                       clk_i,
    input logic                       rst_ni,
    input logic [$clog2(Ports+1)-1:0] iterations_i,
    input logic [                3:0] turn_bytes_i,
    input logic [    Ports*Ports-1:0] request_i,
    input logic [          Ports-1:0] lane_i,
    input logic                       commit_i,
    input logic [        Ports*4-1:0] bytes_i
);
  logic [Ports*Ports-1:0] grant_o;
  logic [Ports-1:0] granted, matched_inputs;

  islip #(
      .Ports(Ports),
      .Lanes(2),
      .Iterations(Ports),
      .SizeBits(4)
  ) arbiter (
      .*
  );

  always_comb begin
    assert ((grant_o & ~request_i) == '0);
    if (request_i != '0 && iterations_i != '0) assert (grant_o != '0);
    matched_inputs = '0;
    for (int out = 0; out < Ports; out++) begin
      granted = grant_o[out*Ports+:Ports];
      assert ((granted & (granted - 1'b1)) == '0);
      assert ((granted & matched_inputs) == '0);
      matched_inputs = matched_inputs | granted;
    end
    for (int out = 0; out < Ports; out++) begin
      if (32'(iterations_i) >= Ports && grant_o[out*Ports+:Ports] == '0) begin
        assert ((request_i[out*Ports+:Ports] & ~matched_inputs) == '0);
      end
    end
  end
endmodule
