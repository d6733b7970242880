// A worker that drives aligner.sv under Verilator and reports its cycles at a stated clock.
// The figure is simulated: the design has not been synthesised, and no link to a host is modelled.
#include <algorithm>
#include <numeric>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "../../c/worker.h"
#include "Valigner.h"

static const int reference_length = 1 << 17, read_length = 64, rows = reference_length + 1;

static double hertz;
static Valigner *circuit;
static std::mt19937 generator(1);
static std::string reference; // a base is a byte from 0 to 3
static std::vector<int> starts(rows); // the suffix array

static std::string_view suffix(int start) { return std::string_view(reference).substr(start); }

static void tick() {
    circuit->clock = 1, circuit->eval();
    circuit->clock = 0, circuit->eval();
}

static void load_index() {
    while (reference.size() < reference_length) reference += char(generator() % 4);
    std::iota(starts.begin(), starts.end(), 0);
    std::sort(starts.begin(), starts.end(), [](int a, int b) { return suffix(a) < suffix(b); });
    circuit->reset = circuit->load = 1, circuit->eval();
    for (int base = 0, rank = 1; base < 4; base++)
        for (int block = 0; block <= rows / 64; block++) {
            circuit->load_address = 4 * block + base, circuit->load_rank = rank, circuit->load_has = 0;
            for (int row = 64 * block; row < std::min(rows, 64 * block + 64); row++)
                if (starts[row] > 0 && reference[starts[row] - 1] == base) circuit->load_has |= 1ull << row % 64, rank++;
            tick();
        }
    circuit->reset = circuit->load = 0;
}

// One read in four has a wrong base, as in the Go worker.
static std::string new_read() {
    std::string read = reference.substr(generator() % (reference_length - read_length), read_length);
    if (generator() % 4 == 0) read[generator() % read_length] ^= 1;
    return read;
}

static void offer(const std::string &read, int tag) {
    for (int word = 0; word < 4; word++) circuit->read_bases[word] = 0;
    for (int i = 0; i < read_length; i++) circuit->read_bases[i / 16] |= unsigned(read[read_length - 1 - i]) << 2 * (i % 16);
    circuit->read_tag = tag;
}

// Checks the match at the circuit's output by binary search in the suffix array.
static bool is_right(const std::string &read) {
    auto head = [](int start) { return suffix(start).substr(0, read_length); };
    auto from = std::partition_point(starts.begin(), starts.end(), [&](int start) { return head(start) < read; });
    auto to = std::find_if(from, starts.end(), [&](int start) { return head(start) != read; });
    if (from == to) return circuit->match_from == circuit->match_to;
    return circuit->match_from == from - starts.begin() && circuit->match_to == to - starts.begin();
}

static const char *align(long long size, double *seconds) {
    generator.seed(2); // the same reads in every call, so the same cycles
    std::vector<std::string> reads(size);
    std::generate(reads.begin(), reads.end(), new_read);
    long long sent = 0, received = 0, wrong = 0, cycles = 0;
    for (; received < size; cycles++) {
        circuit->read_valid = sent < size && circuit->read_ready;
        if (circuit->read_valid) offer(reads[sent], sent), sent++;
        if (circuit->match_valid) wrong += !is_right(reads.at(circuit->match_tag)), received++;
        tick();
    }
    *seconds = cycles / hertz;
    fprintf(stderr, "%lld reads took %lld cycles\n", size, cycles);
    return wrong ? "the circuit misaligned a read" : nullptr;
}

int main(int argc, char **argv) {
    if (argc != 2 || !((hertz = 1e6 * atof(argv[1])) > 0)) {
        fprintf(stderr, "usage: %s CLOCK_IN_MHZ\n", argv[0]);
        return 1;
    }
    Valigner instance;
    circuit = &instance;
    load_index();
    return perfkit_serve(align);
}
