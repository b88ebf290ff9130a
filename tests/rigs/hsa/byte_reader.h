// Reads a run of bytes from front to back.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string_view>

namespace rig::hsa {

// Throws std::out_of_range rather than read past the end.
class ByteReader {
public:
    explicit ByteReader(std::string_view bytes, std::size_t offset = 0)
        : rest_(bytes.substr(offset)) {}

    bool atEnd() const { return rest_.empty(); }

    std::string_view take(std::size_t count) {
        if (count > rest_.size()) {
            throw std::out_of_range("it is cut short");
        }
        const std::string_view taken = rest_.substr(0, count);
        rest_.remove_prefix(count);
        return taken;
    }

    template <typename Record>
    Record take() {
        Record record;
        take(sizeof record).copy(reinterpret_cast<char *>(&record), sizeof record);
        return record;
    }

private:
    std::string_view rest_;
};

} // namespace rig::hsa
