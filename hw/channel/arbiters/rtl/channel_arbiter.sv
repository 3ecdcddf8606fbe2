// A round-robin arbiter for the bus of one flash channel.
//
// While the bus is free, `request` has a bit for each waiting die. `grant` follows in the same
// cycle, and the rising edge moves the turn past the winner. Commands and transfers take turns
// apart, or a die's commands would use up its turn to transfer.
module channel_arbiter #(
    parameter int DIES = 64
) (
    input  logic            clk,
    input  logic            reset,     // Synchronous.
    input  logic [DIES-1:0] request,
    input  logic            transfer,  // This round is for a tenure that moves data.
    output logic [DIES-1:0] grant      // One bit of `request`.
);
  // For commands and for transfers: the dies that come after the last winner.
  logic [DIES-1:0] after_winner[2];
  logic [DIES-1:0] candidates;

  always_comb begin
    candidates = request & after_winner[transfer];
    if (candidates == '0) candidates = request;
    grant = candidates & -candidates;  // The lowest bit that is set.
  end

  always_ff @(posedge clk) begin
    if (reset) begin
      after_winner <= '{default: '1};
    end else if (request != '0) begin
      after_winner[transfer] <= ~(grant | (grant - 1'b1));
    end
  end
endmodule
