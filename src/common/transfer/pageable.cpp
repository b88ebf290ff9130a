#include "transfer/pageable.hpp"

#include "transfer/packing.hpp"

namespace gpuabi {

PageableCopies::PageableCopies(const DeviceList &, ContextTable &, Crossings &crossings,
                               Mover &mover, const Settings &)
    : crossings_(crossings), mover_(mover) {}

void PageableCopies::copy(Cargo cargo, Side hostSide, Context &device, const Queue &user) {
    const auto finish = [&user] {
        const auto spared = user.context().spareCaptures();
        user.synchronize();
    };
    if (cargo.count() == 1 && cargo.boxes.empty()) {
        backend::Box box = *asVendorBox(Strided(cargo.lines.front()));
        (hostSide == sourceSide ? box.source : box.target).pageable = true;
        crossings_.submitIn(device, user, [&box](const Queue &queue) { queue.copy(box); });
        if (hostSide == targetSide || box.volume() > device.driver->traits.bufferedUploadBytes) {
            finish();
        }
        return;
    }
    constexpr std::size_t slotBytes = std::size_t{1} << 20;
    const OwnedMemory slot = allocatePinned(device, slotBytes, false);
    Packer packer(cargo, mover_.hasKernels(device) ? hostSide : opposite(hostSide));
    finish();
    for (Parcel parcel; packer.next(parcel, {static_cast<std::byte *>(slot.get()), slotBytes});) {
        if (hostSide == sourceSide) {
            copyWithCpu(parcel.in.cargo());
        }
        crossings_.submitIn(device, user, [&](const Queue &queue) {
            mover_.move((hostSide == sourceSide ? parcel.out : parcel.in).cargo(), {hostSide},
                        queue);
        });
        finish();
        if (hostSide == targetSide) {
            copyWithCpu(parcel.out.cargo());
        }
    }
}

} // namespace gpuabi
