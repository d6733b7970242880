// Exact alignment by backward search in an FM-index, as in ../index.go.
//
// Reads stream in and matches stream out, at most one of each a cycle. Each lane has its own
// copy of the index in synchronous RAM and takes two cycles a base: fetch, then count.
module aligner #(parameter LANES = 8, ROWS = (1 << 17) + 1) (
    input  logic         clock, reset,
    // The index is written once, a word for each block of 64 rows and each base.
    input  logic         load,
    input  logic [13:0]  load_address,
    input  logic [17:0]  load_rank,
    input  logic [63:0]  load_has,
    // A read is 64 bases of 2 bits, with its last base in the lowest bits.
    input  logic         read_valid,
    output logic         read_ready,
    input  logic [127:0] read_bases,
    input  logic [31:0]  read_tag,
    // Matches leave in the order they finish.
    output logic         match_valid,
    output logic [31:0]  match_tag,
    output logic [17:0]  match_from, match_to
);
    typedef enum logic [1:0] {IDLE, FETCH, COUNT, DONE} state_t;
    typedef struct packed { logic [17:0] rank; logic [63:0] has; } word_t;

    logic [LANES-1:0] idle, done;
    logic [67:0] result[LANES];
    wire [LANES-1:0] next_in = idle & -idle, next_out = done & -done; // the lowest lane of each kind

    assign read_ready = |idle;
    assign match_valid = |done;
    always_comb begin
        {match_tag, match_from, match_to} = 0;
        for (int i = 0; i < LANES; i++) if (next_out[i]) {match_tag, match_from, match_to} = result[i];
    end

    function automatic logic [17:0] prepend(word_t word, logic [5:0] row);
        return word.rank + 18'($countones(word.has & ~({64{1'b1}} << row)));
    endfunction

    for (genvar i = 0; i < LANES; i++) begin : lane
        word_t index[4 * (ROWS / 64 + 1)];
        word_t from_word, to_word;
        state_t state;
        logic [127:0] bases;
        logic [31:0] tag;
        logic [17:0] from, to;
        logic [6:0] left;

        assign idle[i] = state == IDLE;
        assign done[i] = state == DONE;
        assign result[i] = {tag, from, to};

        always_ff @(posedge clock) begin
            if (load) index[load_address] <= {load_rank, load_has};
            case (state)
                IDLE: if (read_valid && next_in[i]) begin
                    {bases, tag, from, to, left} <= {read_bases, read_tag, 18'd0, 18'(ROWS), 7'd64};
                    state <= FETCH;
                end
                FETCH: begin
                    from_word <= index[{from[17:6], bases[1:0]}];
                    to_word <= index[{to[17:6], bases[1:0]}];
                    state <= left == 0 || from == to ? DONE : COUNT;
                end
                COUNT: begin
                    from <= prepend(from_word, from[5:0]);
                    to <= prepend(to_word, to[5:0]);
                    bases <= bases >> 2;
                    left <= left - 1;
                    state <= FETCH;
                end
                DONE: if (next_out[i]) state <= IDLE;
            endcase
            if (reset) state <= IDLE;
        end
    end
endmodule
