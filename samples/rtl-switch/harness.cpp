// This program speaks vefkit's protocol for external switches, with a ClockedSwitch for each. docs/external-switch.md
// defines the lines. The script `switch` has read vefkit's greeting, to build the design in the right size.
#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <memory>
#include <sstream>

#include "clocked_switch.h"

namespace {

using Switches = std::vector<std::unique_ptr<ClockedSwitch>>;

std::string greeting() {
    std::ostringstream text;
    text << "vefkit-switch 1\nname fifo_switch under Verilator\nports " << PORTS << "\nlanes " << LANES << "\nrate "
         << kRate << "\nlatency " << kLatency << "\nforwarding cut-through\nbuffer " << BUFFER << "\n";
    return text.str();
}

// runWindow returns the answer to a window.
std::string runWindow(Switches& switches, Time end) {
    std::string answer;
    Time next = kNever;
    for (auto& s : switches) {
        s->run(end, answer);
        next = std::min(next, s->next());
    }
    return answer + (next == kNever ? "idle\n" : "next " + std::to_string(next) + "\n");
}

void reply(FILE* protocol, const std::string& text) {
    std::fputs(text.c_str(), protocol);
    std::fflush(protocol);
}

void serve(FILE* protocol) {
    reply(protocol, greeting());
    Switches switches;
    int controlLane = -1;
    for (std::string line; std::getline(std::cin, line) && line != "end";) {
        std::istringstream words(line);
        std::string verb;
        words >> verb;
        std::vector<int64_t> n;
        for (int64_t number; words >> number;) n.push_back(number);

        if (verb == "control") {
            controlLane = n.at(0);
        } else if (verb == "switch") {
            switches.push_back(std::make_unique<ClockedSwitch>(n.at(0), n.at(1), controlLane));
        } else if (verb == "port") {
            ClockedSwitch& s = *switches.at(n.at(0));
            s.setRate(n.at(1), n.at(2));
            for (int lane = 0; lane < LANES; lane++) {
                if (n.at(3 + lane) < 0) {
                    s.needNoCredits(n[1], lane);
                } else {  // the design counts credits in 32 bits, and may use fewer than there are
                    s.addCredits(0, n[1], lane, std::min<int64_t>(n[3 + lane], UINT32_MAX));
                }
            }
        } else if (verb == "packet" && n.size() == 8) {
            switches.at(n[1])->addPacket({n[0], n[4], n[5], int(n[2]), int(n[3]), int(n[6]), int(n[7])});
        } else if (verb == "credit" && n.size() == 5) {
            switches.at(n[1])->addCredits(n[0], n[2], n[3], n[4]);
        } else if (verb == "run") {
            reply(protocol, runWindow(switches, n.at(1)));
        } else {
            throw std::runtime_error("this line is no part of the protocol: " + line);
        }
    }
}

}  // namespace

int main() {
    // The protocol gets the real standard output to itself, so that the design's $display goes to standard error.
    FILE* protocol = fdopen(dup(STDOUT_FILENO), "w");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    std::ios::sync_with_stdio(false);
    Verilated::defaultContextp()->threads(1);
    try {
        serve(protocol);
    } catch (const std::exception& e) {
        std::cerr << "fifo_switch: " << e.what() << "\n";
        return 1;
    }
}
