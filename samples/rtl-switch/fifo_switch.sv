// A fifo_switch is an input-queued, cut-through switch with credits. Each lane of each input has one FIFO, and each
// output serves the FIFOs round robin. A packet's first word passes four clock edges:
//
//   0  it is written into its FIFO
//   1  it is read into the FIFO's head register
//   2  its output is granted to the FIFO, and the packet's credits are taken
//   3  it crosses to the output's register, and so to the link
//
// So the latency is 3 cycles. The other words follow, at most one a cycle, and an output rests for one cycle between
// packets. Signals of several ports are packed side by side, with port 0 lowest. Those of lanes go port by port.
module fifo_switch #(
    parameter int PORTS = 4,
    parameter int LANES = 1,
    parameter int DEPTH = 256,         // words in each FIFO; a power of two
    parameter int FULL_PACKET = 4122,  // bytes in the largest packet
    parameter int DATA_BITS = 512,
    localparam int QUEUES = PORTS * LANES,
    localparam int PORT_BITS = PORTS > 1 ? $clog2(PORTS) : 1,
    localparam int LANE_BITS = LANES > 1 ? $clog2(LANES) : 1,
    localparam int SIZE_BITS = $clog2(FULL_PACKET + 1),
    localparam int CREDIT_BITS = 32
) (
    input logic clock,
    input logic reset,

    // Each input takes a word a cycle. All words of a packet carry its route and its size.
    input logic [          PORTS-1:0] rx_valid,
    input logic [PORTS*LANE_BITS-1:0] rx_lane,
    input logic [PORTS*PORT_BITS-1:0] rx_output,
    input logic [PORTS*LANE_BITS-1:0] rx_output_lane,
    input logic [PORTS*SIZE_BITS-1:0] rx_bytes,
    input logic [          PORTS-1:0] rx_last,
    input logic [PORTS*DATA_BITS-1:0] rx_data,
    // For each lane of each input: the bytes of a packet whose last word has just left the FIFO, or else 0.
    output logic [QUEUES*SIZE_BITS-1:0] rx_credits,

    // An output gives a word only in the cycle after its link was ready for one.
    input  logic [          PORTS-1:0] tx_ready,
    output logic [          PORTS-1:0] tx_valid,
    output logic [          PORTS-1:0] tx_last,
    output logic [PORTS*DATA_BITS-1:0] tx_data,
    // For each lane of each output: the bytes of credits that arrive in this cycle, and whether it needs none. After a
    // reset it has none, until the far end announces its buffer in this way.
    input logic [QUEUES*CREDIT_BITS-1:0] tx_credits,
    input logic [            QUEUES-1:0] tx_needs_no_credits,

    output logic idle  // nothing changes until a word or credits arrive, so the clock may stop
);
  localparam int QUEUE_BITS = QUEUES > 1 ? $clog2(QUEUES) : 1;
  localparam int WORD_BITS = PORT_BITS + LANE_BITS + SIZE_BITS + 1 + DATA_BITS;

  logic [QUEUES-1:0] head_valid, head_last, loading;
  logic [PORT_BITS-1:0] head_output[QUEUES];
  logic [LANE_BITS-1:0] head_lane[QUEUES];
  logic [SIZE_BITS-1:0] head_bytes[QUEUES];
  logic [DATA_BITS-1:0] head_data[QUEUES];

  logic [PORTS-1:0] granting, owned, crossing;
  logic [QUEUE_BITS-1:0] owner[PORTS];

  for (genvar q = 0; q < QUEUES; q++) begin : queue
    localparam int PORT = q / LANES;
    logic [WORD_BITS-1:0] head;
    logic pop;

    input_queue #(
        .WIDTH(WORD_BITS),
        .DEPTH(DEPTH)
    ) fifo (
        .clock,
        .reset,
        .push(rx_valid[PORT] && rx_lane[PORT*LANE_BITS+:LANE_BITS] == LANE_BITS'(q % LANES)),
        .word({
          rx_output[PORT*PORT_BITS+:PORT_BITS],
          rx_output_lane[PORT*LANE_BITS+:LANE_BITS],
          rx_bytes[PORT*SIZE_BITS+:SIZE_BITS],
          rx_last[PORT],
          rx_data[PORT*DATA_BITS+:DATA_BITS]
        }),
        .pop,
        .head_valid(head_valid[q]),
        .head,
        .loading(loading[q])
    );
    assign {head_output[q], head_lane[q], head_bytes[q], head_last[q], head_data[q]} = head;
    assign pop = head_valid[q] && crossing[head_output[q]] && owner[head_output[q]] == QUEUE_BITS'(q);

    always_ff @(posedge clock) begin
      rx_credits[q*SIZE_BITS+:SIZE_BITS] <= !reset && pop && head_last[q] ? head_bytes[q] : '0;
    end
  end

  for (genvar o = 0; o < PORTS; o++) begin : port
    logic [LANES-1:0] lane_open;
    logic [QUEUES-1:0] requests;
    logic [QUEUE_BITS-1:0] winner;

    // A lane opens only with credits for a full packet, so that small packets cannot starve large ones.
    for (genvar l = 0; l < LANES; l++) begin : lane
      logic [CREDIT_BITS-1:0] credits, taken;

      assign lane_open[l] = tx_needs_no_credits[o*LANES+l] || credits >= CREDIT_BITS'(FULL_PACKET);
      assign taken = granting[o] && head_lane[winner] == LANE_BITS'(l) ? CREDIT_BITS'(head_bytes[winner]) : '0;

      always_ff @(posedge clock) begin
        credits <= reset ? '0 : credits + tx_credits[(o*LANES+l)*CREDIT_BITS+:CREDIT_BITS] - taken;
      end
    end

    always_comb begin
      requests = '0;
      if (!owned[o]) begin
        for (int q = 0; q < QUEUES; q++) begin
          requests[q] = head_valid[q] && head_output[q] == PORT_BITS'(o) && lane_open[head_lane[q]];
        end
      end
    end

    output_arbiter #(
        .QUEUES(QUEUES)
    ) arbiter (
        .clock,
        .reset,
        .requests,
        .done(crossing[o] && head_last[owner[o]]),
        .granting(granting[o]),
        .winner,
        .owned(owned[o]),
        .owner(owner[o])
    );
    assign crossing[o] = owned[o] && head_valid[owner[o]] && tx_ready[o];

    always_ff @(posedge clock) begin
      tx_valid[o] <= !reset && crossing[o];
      if (crossing[o]) begin
        tx_last[o] <= head_last[owner[o]];
        tx_data[o*DATA_BITS+:DATA_BITS] <= head_data[owner[o]];
      end
    end
  end

  assign idle = loading == '0 && granting == '0 && owned == '0 && tx_valid == '0;
endmodule
