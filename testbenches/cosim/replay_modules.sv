// The modules that a replay bench is built from. Edge N of a clock is N periods after time 0.
// Inputs change when the clock falls, and outputs are read when it rises.

// A clock. CYCLES of its periods take PICOSECONDS, so a period need not be a whole picosecond.
module weft_clock #(
    parameter logic [63:0] PICOSECONDS = 1000,
    parameter logic [63:0] CYCLES = 1
) (
    output logic        clock,
    output logic [63:0] next_edge
);
  function automatic logic [63:0] time_of(input logic [63:0] half_cycles);
    logic [127:0] product = 128'(half_cycles) * 128'(PICOSECONDS) + 128'(CYCLES) * 2 - 1;
    return 64'(product / (128'(CYCLES) * 2));
  endfunction

  initial begin
    clock = 0;
    next_edge = 1;
    forever begin
      #(time_of(2 * next_edge) - $time) clock = 1;
      #(time_of(2 * next_edge + 1) - $time) clock = 0;
      next_edge = next_edge + 1;
    end
  end
endmodule

// Drives levels. Each line of FILE has an edge's number, and the value from that edge on.
module weft_levels #(
    parameter FILE = "",
    parameter int BITS = 4
) (
    input  logic [    63:0] next_edge,
    output logic [BITS-1:0] value
);
  int file;
  logic [63:0] due;
  logic [BITS-1:0] next;

  initial begin
    file = $fopen(FILE, "r");
    if (file == 0) $fatal(1, "%s cannot be read", FILE);
    while ($fscanf(file, "%d %h", due, next) == 2) begin
      wait (next_edge >= due);
      value = next;
    end
  end
endmodule

// Drives AXI-Stream beats. Each line of FILE has an edge's number, and a beat that is offered from
// that edge until it is taken.
module weft_beats #(
    parameter FILE = "",
    parameter int BITS = 4
) (
    input  logic            clock,
    input  logic [    63:0] next_edge,
    input  logic            ready,
    output logic            valid,
    output logic [BITS-1:0] beat,
    output logic            is_done
);
  int file;
  logic [63:0] due;
  logic [BITS-1:0] next;

  initial begin
    {valid, beat, is_done} = '0;
    file = $fopen(FILE, "r");
    if (file == 0) $fatal(1, "%s cannot be read", FILE);
    while ($fscanf(file, "%d %h", due, next) == 2) begin
      wait (next_edge >= due);
      {valid, beat} = {1'b1, next};
      do @(posedge clock); while (ready !== 1);
      @(negedge clock) valid = 0;
    end
    is_done = 1;
  end
endmodule

// Compares received frames with FILE. Each line has a group number, 1 if the frame is bad or else
// 0, its length, and its bytes. A received frame must be the first unseen frame of some group.
module weft_frames #(
    parameter FILE = "",
    parameter int FRAMES = 0,
    parameter int BYTES = 0
) (
    input  logic [63:0] next_edge,
    output logic        is_done
);
  localparam int LongestFrame = 65540;

  logic [7:0] expected[BYTES+1], received[LongestFrame];
  int group[FRAMES+1], is_bad[FRAMES+1], start[FRAMES+1];
  logic was_seen[FRAMES+1];
  int file, length, first_unseen, received_bytes;

  initial begin
    {first_unseen, received_bytes, start[0], is_done} = 97'(FRAMES == 0);
    file = $fopen(FILE, "r");
    for (int frame = 0; frame < FRAMES; frame++) begin
      if ($fscanf(file, "%d %d %d", group[frame], is_bad[frame], length) != 3)
        $fatal(1, "%s cannot be read", FILE);
      start[frame+1]  = start[frame] + length;
      was_seen[frame] = 0;
      for (int at = start[frame]; at < start[frame+1]; at++)
        if ($fscanf(file, "%h", expected[at]) != 1) $fatal(1, "%s cannot be read", FILE);
    end
  end

  task automatic add_byte(input logic [7:0] data);
    if (received_bytes == LongestFrame) $fatal(1, "%s: cycle %0d: an endless frame", FILE, next_edge);
    received[received_bytes] = data;
    received_bytes++;
  endtask

  // Returns how many leading bytes of the received frame match this expected frame.
  function automatic int common_bytes(input int frame);
    int count = 0;
    while (count < received_bytes && start[frame] + count < start[frame+1] &&
           received[count] === expected[start[frame]+count])
      count++;
    return count;
  endfunction

  function automatic logic is_next_of_group(input int frame);
    for (int other = first_unseen; other < frame; other++)
      if (!was_seen[other] && group[other] == group[frame]) return 0;
    return !was_seen[frame];
  endfunction

  task automatic end_frame(input logic has_error);
    int match = -1;
    for (int frame = first_unseen; frame < FRAMES && match < 0; frame++) begin
      if (start[frame+1] - start[frame] == received_bytes && common_bytes(frame) == received_bytes &&
          has_error === 1'(is_bad[frame]) && is_next_of_group(frame))
        match = frame;
    end
    if (first_unseen == FRAMES) $fatal(1, "%s: cycle %0d: a frame too many", FILE, next_edge);
    if (match < 0) begin
      $fatal(1, "%s:%0d: cycle %0d: a %0s frame of %0d B has only its first %0d in common with this line",
             FILE, first_unseen + 1, next_edge, has_error ? "bad" : "good", received_bytes,
             common_bytes(first_unseen));
    end
    was_seen[match] = 1;
    received_bytes  = 0;
    while (first_unseen < FRAMES && was_seen[first_unseen]) first_unseen++;
    is_done = first_unseen == FRAMES;
  endtask

  // Ends a frame whose last four bytes are its FCS.
  task automatic end_frame_with_fcs(input logic has_error);
    logic [31:0] crc = '1;
    for (int at = 0; at < received_bytes; at++) begin
      crc ^= 32'(received[at]);
      repeat (8) crc = crc >> 1 ^ (crc[0] ? 32'hedb88320 : 0);
    end
    received_bytes = received_bytes < 4 ? 0 : received_bytes - 4;
    end_frame(has_error || crc !== 32'hdebb20e3);
  endtask
endmodule

// Checks the frames on an AXI-Stream output, and that a beat is held until it is taken.
module weft_axis_check #(
    parameter FILE = "",
    parameter int FRAMES = 0,
    parameter int BYTES = 0,
    parameter int LANES = 1
) (
    input  logic               clock,
    input  logic [       63:0] next_edge,
    input  logic               runs,
    input  logic               valid,
    input  logic               ready,
    input  logic [8*LANES-1:0] data,
    input  logic [  LANES-1:0] keep,
    input  logic               last,
    input  logic               is_bad,
    output logic               is_done
);
  weft_frames #(FILE, FRAMES, BYTES) frames (next_edge, is_done);

  logic is_waiting = 0;
  logic [8*LANES-1:0] kept;
  logic [9*LANES+1:0] held;

  initial
    forever begin
      @(posedge clock);
      for (int lane = 0; lane < LANES; lane++) kept[8*lane+:8] = keep[lane] ? data[8*lane+:8] : 0;
      if (is_waiting && held !== {valid, last, keep, kept})
        $fatal(1, "%s: cycle %0d: a beat changed before it was taken", FILE, next_edge);
      held = {valid, last, keep, kept};
      is_waiting = runs && valid === 1 && !ready;
      if (runs && valid === 1 && ready) begin
        for (int lane = 0; lane < LANES; lane++) if (keep[lane]) frames.add_byte(data[8*lane+:8]);
        if (last) frames.end_frame(is_bad);
      end
    end
endmodule

// Checks the frames on a 64-bit XGMII output.
module weft_xgmii_check #(
    parameter FILE = "",
    parameter int FRAMES = 0,
    parameter int BYTES = 0
) (
    input  logic        clock,
    input  logic [63:0] next_edge,
    input  logic        runs,
    input  logic [ 7:0] control,
    input  logic [63:0] data,
    output logic        is_done
);
  localparam logic [8:0] Start = 9'h1fb, Terminate = 9'h1fd, Error = 9'h1fe;

  weft_frames #(FILE, FRAMES, BYTES) frames (next_edge, is_done);

  int place = 0;  // bytes since the frame's start character; 0 between frames
  logic has_error;
  logic [8:0] character;

  initial
    forever begin
      @(posedge clock);
      for (int lane = 0; lane < 8 && runs; lane++) begin
        character = {control[lane], data[8*lane+:8]};
        if (place == 0) begin
          if (character === Start && lane % 4 != 0)
            $fatal(1, "%s: cycle %0d: a frame starts in lane %0d", FILE, next_edge, lane);
          {place, has_error} = {32'(character === Start), 1'b0};
        end else if (control[lane] && character !== Error) begin
          frames.end_frame_with_fcs(has_error || character !== Terminate);
          place = 0;
        end else begin
          if (place >= 8) frames.add_byte(character[7:0]);
          has_error |= control[lane];
          place++;
        end
      end
    end
endmodule
