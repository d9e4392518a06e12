// The read side of an adapter's DMA engine. It splits descriptors into PCIe read requests, and
// gives each request a tag. For each completion, it says where the data belongs in the send buffer.
// It reports when a descriptor is done.
//
// A request ends at the maximum request size, at a 4 KiB boundary, or at the descriptor's end. The
// engine issues one request per cycle, with no gap between descriptors. The completions of one tag
// must come in address order, as PCIe requires. Those of different tags may come in any order. Tags
// are allocated and freed in ring order, one per cycle. So descriptors finish in order, and a slow
// request keeps later tags from being freed.
module dma_engine #(
    parameter  int Tags        = 32,
    parameter  int AddressBits = 48,  // more than LengthBits
    // The width of a descriptor's length and of a buffer offset; at least 13.
    parameter  int LengthBits  = 20,
    localparam int TagBits     = Tags > 1 ? $clog2(Tags) : 1,
    localparam int CountBits   = $clog2(Tags + 1)
) (
    input logic clk_i,
    input logic rst_ni,

    // Settings, constant after reset.
    input logic [          2:0] max_request_i,  // PCIe's code: 128 << n bytes, for n up to 5
    input logic [CountBits-1:0] tag_limit_i,  // tags that may be in use at once; at most Tags

    input  logic                   descriptor_valid_i,
    output logic                   descriptor_ready_o,
    input  logic [AddressBits-1:0] descriptor_address_i,
    input  logic [ LengthBits-1:0] descriptor_bytes_i,    // not 0
    input  logic [ LengthBits-1:0] descriptor_offset_i,   // in the send buffer, which wraps

    output logic                   request_valid_o,
    input  logic                   request_ready_i,
    output logic [AddressBits-1:0] request_address_o,
    output logic [           12:0] request_bytes_o,
    output logic [    TagBits-1:0] request_tag_o,

    input logic               completion_valid_i,
    input logic [TagBits-1:0] completion_tag_i,
    input logic [       12:0] completion_bytes_i,

    // One cycle after a completion: the buffer offset for its data. If no request is waiting for
    // that many bytes, unexpected_o rises instead and the completion is ignored.
    output logic                  write_valid_o,
    output logic [LengthBits-1:0] write_offset_o,
    output logic                  unexpected_o,

    // All of the oldest descriptor's data has arrived.
    output logic done_o
);
  function automatic logic [TagBits-1:0] tag_after(logic [TagBits-1:0] tag);
    tag_after = tag == TagBits'(Tags - 1) ? '0 : tag + 1'b1;
  endfunction

  // The remainder of the current descriptor.
  logic [AddressBits-1:0] address_q;
  logic [LengthBits-1:0] bytes_left_q, offset_q;

  logic [TagBits-1:0] next_tag_q, oldest_tag_q;
  logic [CountBits-1:0] tags_held_q;

  // The state of each tag.
  logic [Tags-1:0] is_awaited_q, ends_descriptor_q;
  logic [12:0] awaited_bytes_q[Tags];
  logic [LengthBits-1:0] next_offset_q[Tags];

  logic [12:0] most_bytes, page_bytes, room_bytes;
  logic is_last, issues, is_expected, retires;

  assign most_bytes = max_request_i < 3'd5 ? 13'd128 << max_request_i : 13'd4096;
  assign page_bytes = 13'd4096 - {1'b0, address_q[11:0]};
  assign room_bytes = page_bytes < most_bytes ? page_bytes : most_bytes;
  assign is_last = bytes_left_q <= LengthBits'(room_bytes);

  assign request_valid_o = bytes_left_q != '0 && tags_held_q < tag_limit_i;
  assign request_address_o = address_q;
  assign request_bytes_o = is_last ? bytes_left_q[12:0] : room_bytes;
  assign request_tag_o = next_tag_q;
  assign issues = request_valid_o && request_ready_i;
  assign descriptor_ready_o = bytes_left_q == '0 || (issues && is_last);

  assign is_expected = completion_valid_i && 32'(completion_tag_i) < Tags &&
                       is_awaited_q[completion_tag_i] &&
                       completion_bytes_i <= awaited_bytes_q[completion_tag_i];
  assign retires = tags_held_q != '0 && !is_awaited_q[oldest_tag_q];

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      address_q <= '0;
      bytes_left_q <= '0;
      offset_q <= '0;
    end else if (descriptor_valid_i && descriptor_ready_o) begin
      address_q <= descriptor_address_i;
      bytes_left_q <= descriptor_bytes_i;
      offset_q <= descriptor_offset_i;
    end else if (issues) begin
      address_q <= address_q + AddressBits'(request_bytes_o);
      bytes_left_q <= bytes_left_q - LengthBits'(request_bytes_o);
      offset_q <= offset_q + LengthBits'(request_bytes_o);
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      next_tag_q <= '0;
      oldest_tag_q <= '0;
      tags_held_q <= '0;
      is_awaited_q <= Tags'(0);
      write_valid_o <= 1'b0;
      write_offset_o <= '0;
      unexpected_o <= 1'b0;
      done_o <= 1'b0;
    end else begin
      if (issues) begin
        next_tag_q <= tag_after(next_tag_q);
        is_awaited_q[next_tag_q] <= 1'b1;
      end
      if (is_expected) begin
        is_awaited_q[completion_tag_i] <= completion_bytes_i != awaited_bytes_q[completion_tag_i];
        write_offset_o <= next_offset_q[completion_tag_i];
      end
      if (retires) oldest_tag_q <= tag_after(oldest_tag_q);
      tags_held_q <= tags_held_q + CountBits'(issues) - CountBits'(retires);
      write_valid_o <= is_expected;
      unexpected_o <= completion_valid_i && !is_expected;
      done_o <= retires && ends_descriptor_q[oldest_tag_q];
    end
  end

  // Each array has a block of its own: see cmake/check_write_order.cmake.
  always_ff @(posedge clk_i) if (issues) ends_descriptor_q[next_tag_q] <= is_last;

  always_ff @(posedge clk_i) begin
    if (issues) awaited_bytes_q[next_tag_q] <= request_bytes_o;
    if (is_expected)
      awaited_bytes_q[completion_tag_i] <= awaited_bytes_q[completion_tag_i] - completion_bytes_i;
  end

  always_ff @(posedge clk_i) begin
    if (issues) next_offset_q[next_tag_q] <= offset_q;
    if (is_expected)
      next_offset_q[completion_tag_i] <=
          next_offset_q[completion_tag_i] + LengthBits'(completion_bytes_i);
  end

`ifndef SYNTHESIS
  logic [AddressBits+13+TagBits-1:0] request, offered_q;
  logic was_refused_q;

  assign request = {request_address_o, request_bytes_o, request_tag_o};

  always_ff @(posedge clk_i) begin
    was_refused_q <= rst_ni && request_valid_o && !request_ready_i;
    offered_q <= request;
    if (rst_ni) begin
      begin : tags_keep_to_limit
        assert (tags_held_q <= tag_limit_i && 32'(tags_held_q) < Tags + 1);
      end
      begin : ring_has_count
        assert ((32'(oldest_tag_q) + 32'(tags_held_q)) % Tags == 32'(next_tag_q));
      end
      if (issues) begin : tag_is_free
        assert (!is_awaited_q[next_tag_q]);
      end
      if (was_refused_q) begin : request_is_held
        assert (request_valid_o && request == offered_q);
      end
      if (descriptor_valid_i && descriptor_ready_o) begin : descriptor_has_bytes
        assert (descriptor_bytes_i != '0);
      end
    end
  end
`endif
endmodule
