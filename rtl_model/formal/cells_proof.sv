// Proves that cell_queues never loses a cell or allocates one twice, for any pushes and pops. The
// properties need the module's internal lists, so they are at the end of cell_queues.sv. Cells and
// Queues are powers of two here, so that every index is valid.
module cells_proof #(
    parameter int Cells  = 4,
    parameter int Queues = 2
) (
    input  logic                       clk_i,
    input  logic                       rst_ni,
    input  logic                       push_i,
    input  logic [ $clog2(Queues)-1:0] push_queue_i,
    output logic [  $clog2(Cells)-1:0] push_cell_o,
    input  logic                       pop_i,
    input  logic [ $clog2(Queues)-1:0] pop_queue_i,
    output logic [  $clog2(Cells)-1:0] pop_cell_o,
    output logic [         Queues-1:0] has_cells_o,
    output logic [$clog2(Cells+1)-1:0] free_cells_o
);
  logic has_started_q = 1'b0;

  always_ff @(posedge clk_i) has_started_q <= 1'b1;

  cell_queues #(
      .Cells (Cells),
      .Queues(Queues)
  ) queues (
      .rst_ni(rst_ni && has_started_q),
      .*
  );
endmodule
