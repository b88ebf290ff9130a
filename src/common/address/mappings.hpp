// Records the addresses that the program has reserved with gpuMemAddressReserve, and the physical
// memory that it has mapped at them.
#pragma once

#include "base/mutex.hpp"
#include "context/devices.hpp"

#include <map>
#include <span>

namespace gpuabi {

// Memory from gpuMemCreate. Its handle and its mappings own it together.
class PhysicalMemory {
public:
    // The properties name the device by the vendor's ordinal.
    PhysicalMemory(Device &device, std::size_t size, const gpuMemAllocationProp &properties)
        : device(device), size(size), properties(properties),
          native(device.driver.virtualMemory->create(size, properties)) {}
    PhysicalMemory(const PhysicalMemory &) = delete;
    PhysicalMemory &operator=(const PhysicalMemory &) = delete;
    ~PhysicalMemory() {
        attempt([this] { device.driver.virtualMemory->destroy(native); });
    }

    Device &device;
    const std::size_t size;
    const gpuMemAllocationProp properties;
    const backend::Physical native;
};

// Says through which device a copy can reach mapped memory.
struct Reach {
    // This device has the most access. In a tie it is the memory's own device.
    Device *device = nullptr;
    gpuMemAccessFlags access = gpuMemAccessFlagsProtNone;
    std::uint64_t admitted = 0; // It has a bit, by ordinal, for each GPU that may read and write.

    static std::uint64_t bitOf(int ordinal) {
        return ordinal < 64 ? std::uint64_t{1} << ordinal : 0;
    }

    bool operator==(const Reach &) const = default;
};

struct Mapping {
    std::byte *base;
    std::shared_ptr<PhysicalMemory> memory;
    std::map<int, gpuMemAccessFlags> access; // The key is the device's id.
    Reach reach;

    std::byte *end() const { return base + memory->size; }
};

// Reservations and mappings belong to no context. A method that fails says why, and changes
// nothing.
class Mappings {
public:
    struct Found {
        bool reserved = false;
        std::span<std::byte> mapped;
        Reach reach{};
    };

    // This takes no lock while nothing is reserved.
    Found find(const void *address) const {
        return reservationCount_ > 0 ? search(address) : Found{};
    }

    void reserve(std::span<std::byte> range, backend::Driver &driver);
    // Returns the back end of the reservation that is exactly this range. Fails if there is none,
    // or if it still has mappings.
    backend::Driver &driverOfVacant(std::span<std::byte> range) const;
    void unreserve(std::byte *base);

    // The mapping must lie in a reservation of its back end, and overlap no other.
    void add(const Mapping &mapping);
    // Returns the mappings that make up exactly this range.
    std::vector<Mapping> covering(std::span<std::byte> range) const;
    void update(Mapping mapping);
    void remove(std::byte *base);

private:
    struct Reservation {
        std::size_t size;
        backend::Driver *driver;
    };

    Found search(const void *address) const;
    const Reservation *reservationAt(const std::byte *address) const;
    bool isVacant(std::span<std::byte> range) const;

    mutable SharedMutex<LockRank::accessToMemory> mutex_;
    std::atomic<std::size_t> reservationCount_{0};
    std::map<const std::byte *, Reservation> reservations_;
    std::map<const std::byte *, Mapping> mappings_;
};

} // namespace gpuabi
