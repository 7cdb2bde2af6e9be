// An output_arbiter gives one output to one queue at a time, round robin, for a whole packet.
module output_arbiter #(
    parameter int QUEUES = 8,
    localparam int QUEUE_BITS = QUEUES > 1 ? $clog2(QUEUES) : 1
) (
    input  logic                  clock,
    input  logic                  reset,
    input  logic [    QUEUES-1:0] requests,
    input  logic                  done,      // the owner's last word crosses at the next edge
    output logic                  granting,  // the next edge makes `winner` the owner
    output logic [QUEUE_BITS-1:0] winner,
    output logic                  owned,
    output logic [QUEUE_BITS-1:0] owner      // it stays after its packet, to mark the round robin's place
);
  assign granting = !owned && requests != '0;

  // The winner is the first request after the last owner, or else the first of all.
  always_comb begin
    winner = '0;
    if (granting) begin
      for (int q = QUEUES - 1; q >= 0; q--) if (requests[q]) winner = QUEUE_BITS'(q);
      for (int q = QUEUES - 1; q > 0; q--) if (requests[q] && QUEUE_BITS'(q) > owner) winner = QUEUE_BITS'(q);
    end
  end

  always_ff @(posedge clock) begin
    if (reset) begin
      owned <= 1'b0;
      owner <= '1;
    end else if (granting) begin
      owned <= 1'b1;
      owner <= winner;
    end else if (done) begin
      owned <= 1'b0;
    end
  end
endmodule
