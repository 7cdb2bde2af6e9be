// An input_queue is the FIFO of one lane of one input. A word that is written at one clock edge is in `head` after the
// next. It has no signal for being full, since the sender's credits keep it from that.
module input_queue #(
    parameter int WIDTH = 64,
    parameter int DEPTH = 256  // words; a power of two
) (
    input  logic             clock,
    input  logic             reset,
    input  logic             push,
    input  logic [WIDTH-1:0] word,
    input  logic             pop,
    output logic             head_valid,
    output logic [WIDTH-1:0] head,
    output logic             loading      // the next edge moves a word from the memory to `head`
);
  localparam int ADDRESS_BITS = $clog2(DEPTH);

  logic [WIDTH-1:0] memory[DEPTH];
  logic [ADDRESS_BITS:0] written, read;  // the extra bit tells a full memory from an empty one

  assign loading = written != read && (!head_valid || pop);

  always_ff @(posedge clock) begin
    if (push) memory[written[ADDRESS_BITS-1:0]] <= word;
    if (loading) head <= memory[read[ADDRESS_BITS-1:0]];
  end

  always_ff @(posedge clock) begin
    if (reset) begin
      written <= '0;
      read <= '0;
      head_valid <= 1'b0;
    end else begin
      if (push) written <= written + 1'b1;
      if (loading) read <= read + 1'b1;
      head_valid <= loading || head_valid && !pop;
    end
  end
endmodule
