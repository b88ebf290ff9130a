#include "message_pack.h"

namespace rig::hsa {
namespace {

// The first byte of a value. The "small" forms hold their number or length in its low bits.
enum Tag : std::uint8_t {
    smallMap = 0x80,
    smallArray = 0x90,
    smallText = 0xA0,
    nil = 0xC0,
    booleanFalse = 0xC2,
    booleanTrue = 0xC3,
    unsigned8 = 0xCC,
    unsigned64 = 0xCF,
    text8 = 0xD9,
    text32 = 0xDB,
    array16 = 0xDC,
    array32 = 0xDD,
    map16 = 0xDE,
    map32 = 0xDF,
};

std::uint64_t readBigEndian(ByteReader &bytes, std::size_t width) {
    std::uint64_t value = 0;
    for (const char byte : bytes.take(width)) {
        value = value << 8 | static_cast<std::uint8_t>(byte);
    }
    return value;
}

std::vector<Message> readItems(ByteReader &bytes, std::uint64_t count) {
    std::vector<Message> items;
    while (items.size() < count) {
        items.push_back(Message::read(bytes));
    }
    return items;
}

} // namespace

Message Message::read(ByteReader &bytes) {
    const auto tag = bytes.take<std::uint8_t>();
    // Within a family of tags, each is followed by a number twice as wide as the one before.
    const auto readNumber = [&](Tag first, std::size_t firstWidth) {
        return readBigEndian(bytes, firstWidth << (tag - first));
    };
    Message message;
    if (tag < smallMap) {
        message.number = tag;
    } else if (tag < smallArray) {
        message.items = readItems(bytes, std::uint64_t{2} * (tag - smallMap));
    } else if (tag < smallText) {
        message.items = readItems(bytes, tag - smallArray);
    } else if (tag < nil) {
        message.text = bytes.take(tag - smallText);
    } else if (tag == nil || tag == booleanFalse || tag == booleanTrue) {
        message.number = tag == booleanTrue ? 1 : 0;
    } else if (tag >= unsigned8 && tag <= unsigned64) {
        message.number = readNumber(unsigned8, 1);
    } else if (tag >= text8 && tag <= text32) {
        message.text = bytes.take(readNumber(text8, 1));
    } else if (tag == array16 || tag == array32) {
        message.items = readItems(bytes, readNumber(array16, 2));
    } else if (tag == map16 || tag == map32) {
        message.items = readItems(bytes, 2 * readNumber(map16, 2));
    } else {
        throw std::out_of_range("its metadata holds a value of an unexpected type");
    }
    return message;
}

const Message &Message::operator[](std::string_view key) const {
    for (std::size_t index = 0; index + 1 < items.size(); index += 2) {
        if (items[index].text == key) {
            return items[index + 1];
        }
    }
    static const Message &missing = *new Message;
    return missing;
}

} // namespace rig::hsa
