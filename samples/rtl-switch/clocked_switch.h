// A ClockedSwitch is one fifo_switch with its clock, and with what lies between it and its links. Those parts are
// behavioural: a receiver cuts packets into words as their bytes arrive, and a transmitter paces the words that leave.
// The macros PORTS, LANES, BUFFER and FULL_PACKET come from the build.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

#include "Vfifo_switch.h"

using Time = int64_t;  // picoseconds

constexpr Time kNever = std::numeric_limits<Time>::max();
constexpr Time kCycle = 1000;  // 1 GHz, with an edge at every multiple
constexpr Time kLatency = 3 * kCycle;
constexpr int64_t kWordBytes = 64;
constexpr int64_t kRate = kWordBytes * 8 * 1'000'000'000'000 / kCycle;  // of the datapath, in bits per second

struct Packet {
    Time arrival;
    int64_t number, bytes;
    int in, lane, out, outLane;
};

class ClockedSwitch {
  public:
    ClockedSwitch(int number, int ports, int controlLane) : number_(number), controlLane_(controlLane), ports_(ports) {
        design_.reset = 1;
        pulseClock();
        design_.reset = 0;
    }
    ~ClockedSwitch() { design_.final(); }

    void setRate(int port, int64_t rate) { ports_.at(port).rate = rate; }
    void needNoCredits(int port, int lane) { put(design_.tx_needs_no_credits, port * LANES + lane, 1, 1); }
    void addCredits(Time at, int port, int lane, int64_t bytes) {
        credits_.push_back({at, port * LANES + lane, bytes});
    }

    void addPacket(const Packet& p) {
        Port& in = ports_.at(p.in);
        (p.lane == controlLane_ ? in.control : in.data).packets.push_back(p);
        inside_[uint32_t(p.number)] = p;
    }

    // run simulates the clock edges before end, and appends the protocol's lines for that time to answer.
    void run(Time end, std::string& answer) {
        for (Time edge = nextEdge(); edge < end; edge = nextEdge()) cycle(edge);
        for (; !actions_.empty() && actions_.begin()->first < end; actions_.erase(actions_.begin())) {
            answer += actions_.begin()->second;
        }
    }

    // next returns when the switch must run again if nothing more arrives, or kNever.
    Time next() const { return std::min(nextEdge(), actions_.empty() ? kNever : actions_.begin()->first); }

  private:
    static constexpr int bitsFor(int64_t values) { return values <= 2 ? 1 : 1 + bitsFor((values + 1) / 2); }

    // A transmitter takes a word this long before the link needs it, which hides the design's rest between packets.
    static constexpr Time kPrefetch = 3 * kCycle;

    // A Receiver holds the packets whose words have not all entered the design.
    struct Receiver {
        std::deque<Packet> packets;
        int64_t entered = 0;  // bytes of the first
    };

    struct Port {
        int64_t rate = 0;
        // The control lane has no credits on the link, so its packets wait here until their FIFO has room.
        Receiver data, control;
        int64_t controlRoom = BUFFER;
        Time started = 0, needsWord = 0;  // when the latest packet starts on the link, and when its words so far end
        int64_t taken = 0;                // its bytes that have left the design; 0 between packets

        Time timeFor(int64_t bytes) const { return Time((__int128(bytes) * 8'000'000'000'000 + rate - 1) / rate); }

        // wordAt returns when the first byte of a receiver's next word is there.
        Time wordAt(const Receiver& r) const {
            if (r.packets.empty() || (&r == &control && r.entered == 0 && controlRoom < r.packets[0].bytes)) {
                return kNever;
            }
            return r.packets[0].arrival + timeFor(r.entered);
        }
    };

    struct Credits {
        Time at;
        int lane;  // port * LANES + lane
        int64_t bytes;
    };

    // put and get reach field number index of a packed signal, of whatever width, on a little-endian machine.
    template <class Signal> static void put(Signal& signal, int index, int width, uint64_t value) {
        auto* bytes = reinterpret_cast<uint8_t*>(&signal);
        for (int bit = index * width; bit < (index + 1) * width; bit++, value >>= 1) {
            bytes[bit / 8] = (bytes[bit / 8] & ~(1 << bit % 8)) | (value & 1) << bit % 8;
        }
    }

    template <class Signal> static uint64_t get(const Signal& signal, int index, int width) {
        const auto* bytes = reinterpret_cast<const uint8_t*>(&signal);
        const int first = index * width;
        uint64_t value = 0;
        for (int i = (first + width - 1) / 8; i >= first / 8; i--) value = value << 8 | bytes[i];
        return value >> first % 8 & ((uint64_t(1) << width) - 1);
    }

    void pulseClock() {
        design_.clock = 0;
        design_.eval();
        design_.clock = 1;
        design_.eval();
    }

    // nextEdge returns the next clock edge at which anything can change. The edges before it are never simulated.
    Time nextEdge() const {
        if (!design_.idle) return edge_ + kCycle;
        Time input = credits_.empty() ? kNever : credits_[0].at;
        for (const Port& port : ports_) input = std::min({input, port.wordAt(port.data), port.wordAt(port.control)});
        return input == kNever ? kNever : std::max(edge_ + kCycle, (input + kCycle - 1) / kCycle * kCycle);
    }

    void cycle(Time edge) {
        edge_ = edge;
        std::map<int, int64_t> credited;
        for (; !credits_.empty() && credits_[0].at <= edge; credits_.pop_front()) {
            credited[credits_[0].lane] += credits_[0].bytes;
        }
        for (auto [lane, bytes] : credited) put(design_.tx_credits, lane, 32, bytes);
        for (int i = 0; i < int(ports_.size()); i++) {
            offerWord(i);
            put(design_.tx_ready, i, 1, ports_[i].needsWord <= edge + kPrefetch);
        }
        pulseClock();
        for (auto [lane, bytes] : credited) put(design_.tx_credits, lane, 32, 0);
        for (int i = 0; i < int(ports_.size()); i++) {
            if (get(design_.tx_valid, i, 1)) takeWord(i);
            for (int lane = 0; lane < LANES; lane++) takeCredits(i, lane);
        }
    }

    // offerWord drives an input with its oldest word that has begun to arrive. The data is the packet's number.
    void offerWord(int index) {
        Port& port = ports_[index];
        const Time data = port.wordAt(port.data), control = port.wordAt(port.control);
        const bool valid = std::min(data, control) <= edge_;
        put(design_.rx_valid, index, 1, valid);
        if (!valid) return;
        Receiver& r = control < data ? port.control : port.data;
        const Packet& p = r.packets[0];
        if (&r == &port.control && r.entered == 0) port.controlRoom -= p.bytes;
        r.entered += kWordBytes;
        put(design_.rx_lane, index, bitsFor(LANES), p.lane);
        put(design_.rx_output, index, bitsFor(PORTS), p.out);
        put(design_.rx_output_lane, index, bitsFor(LANES), p.outLane);
        put(design_.rx_bytes, index, bitsFor(FULL_PACKET + 1), p.bytes);
        put(design_.rx_last, index, 1, r.entered >= p.bytes);
        put(design_.rx_data, index, 32, p.number);
        if (r.entered >= p.bytes) {
            r.packets.pop_front();
            r.entered = 0;
        }
    }

    // takeWord takes the word in an output's register. A packet starts on the link once that is free, and towards a
    // faster link only when the rest of it is sure to come in time.
    void takeWord(int index) {
        Port& port = ports_[index];
        const auto found = inside_.find(uint32_t(get(design_.tx_data, index, 32)));
        if (found == inside_.end()) fail(index, "a word of no packet");
        const Packet& p = found->second;
        if (port.taken == 0) {
            const Time lead = ports_[p.in].timeFor(p.bytes) - port.timeFor(p.bytes);
            port.started = std::max({edge_, port.needsWord, lead > 0 ? p.arrival + kLatency + lead : 0});
            act("send", port.started, index, std::to_string(p.number));
        }
        port.taken = std::min(port.taken + kWordBytes, p.bytes);
        port.needsWord = port.started + port.timeFor(port.taken);
        if (get(design_.tx_last, index, 1) != (port.taken == p.bytes)) fail(index, "a packet of the wrong length");
        if (port.taken == p.bytes) {
            port.taken = 0;
            inside_.erase(found);
        }
    }

    void takeCredits(int index, int lane) {
        const int64_t bytes = get(design_.rx_credits, index * LANES + lane, bitsFor(FULL_PACKET + 1));
        if (lane == controlLane_) {
            ports_[index].controlRoom += bytes;
        } else if (bytes > 0) {
            act("credit", edge_, index, std::to_string(lane) + " " + std::to_string(bytes));
        }
    }

    void act(const std::string& verb, Time at, int port, const std::string& rest) {
        using std::to_string;
        actions_.emplace(at, verb + " " + to_string(at) + " " + to_string(number_) + " " + to_string(port) + " " +
                                 rest + "\n");
    }

    [[noreturn]] void fail(int port, const std::string& what) const {
        throw std::runtime_error("port " + std::to_string(port) + " of switch " + std::to_string(number_) + " gave " +
                                 what + " at " + std::to_string(edge_) + " ps");
    }

    const int number_, controlLane_;
    Vfifo_switch design_{("switch" + std::to_string(number_)).c_str()};
    std::vector<Port> ports_;
    Time edge_ = -kCycle;                          // the last that was simulated
    std::deque<Credits> credits_;                  // in order of time
    std::unordered_map<uint32_t, Packet> inside_;  // by the data of their words
    std::multimap<Time, std::string> actions_;     // the lines whose windows have not been answered yet
};
