// Leaves a multiple of four whenever it can. docs/engines.md describes the protocol.
#include <algorithm>
#include <iostream>
#include <string>

int main() {
    const std::string key = "\"counters\":";
    for (std::string line; std::getline(std::cin, line);) {
        if (line.find("\"type\":\"start\"") != line.npos) {
            std::cout << "{\"ready\": true}" << std::endl;
        } else if (line.find("\"type\":\"act\"") != line.npos) {
            int counters = std::stoi(line.substr(line.find(key) + key.size()));
            std::cout << "{\"move\": \"" << std::max(counters % 4, 1) << "\"}" << std::endl;
        } else {
            break;
        }
    }
}
