// The shipped DMA engine, changed so that it is not ready for rest_i cycles after each request.
module slow_dma #(
    parameter int Tags = 32
) (
    input  logic        clk_i,
    input  logic        rst_ni,
    input  logic [19:0] rest_i,
    input  logic [ 2:0] max_request_i,
    input  logic [ 5:0] tag_limit_i,
    input  logic        descriptor_valid_i,
    output logic        descriptor_ready_o,
    input  logic [47:0] descriptor_address_i,
    input  logic [19:0] descriptor_bytes_i,
    input  logic [19:0] descriptor_offset_i,
    output logic        request_valid_o,
    input  logic        request_ready_i,
    output logic [47:0] request_address_o,
    output logic [12:0] request_bytes_o,
    output logic [ 4:0] request_tag_o,
    input  logic        completion_valid_i,
    input  logic [ 4:0] completion_tag_i,
    input  logic [12:0] completion_bytes_i,
    output logic        write_valid_o,
    output logic [19:0] write_offset_o,
    output logic        unexpected_o,
    output logic        done_o
);
  logic has_request, issues;
  logic [19:0] rest_q;

  dma_engine #(
      .Tags(Tags)
  ) engine (
      .request_valid_o(has_request),
      .request_ready_i(issues),
      .*
  );

  assign request_valid_o = has_request && rest_q == '0;
  assign issues = request_valid_o && request_ready_i;

  always_ff @(posedge clk_i) rest_q <= !rst_ni ? '0 : issues ? rest_i : rest_q - 20'(rest_q != '0);
endmodule
