// Proves that linked_queues never loses a cell or allocates one twice, for any pushes and pops. The
// properties need the module's internal lists, so they are at the end of linked_queues.sv.
module queues_proof #(
    parameter int Cells  = 6,
    parameter int Queues = 2   // a power of two, so that every index is a valid one
) (
    input  logic                      clk_i,
    input  logic                      rst_ni,
    input  logic                      push_valid_i,
    output logic                      push_ready_o,
    input  logic [$clog2(Queues)-1:0] push_queue_i,
    output logic                      pushed_valid_o,
    output logic [ $clog2(Cells)-1:0] pushed_cell_o,
    input  logic                      pop_valid_i,
    input  logic [$clog2(Queues)-1:0] pop_queue_i,
    output logic                      popped_valid_o,
    output logic [ $clog2(Cells)-1:0] popped_cell_o
);
  logic has_started_q = 1'b0;

  always_ff @(posedge clk_i) has_started_q <= 1'b1;

  linked_queues #(
      .Cells (Cells),
      .Queues(Queues)
  ) queues (
      .rst_ni(rst_ni && has_started_q),
      .*
  );
endmodule
