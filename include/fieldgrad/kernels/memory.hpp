#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace fieldgrad {

/// Sizes and offsets of arrays.
using Index = std::int64_t;

/// Uninitialised host memory, aligned for any vector instruction. Large blocks ask for huge pages.
/// Throws ResourceError, before taking anything, if the machine does not have that much.
std::shared_ptr<void> allocate_host(std::size_t bytes);

/// What this process can still take, within its control group's and its own limits.
std::size_t available_host_bytes();

/// Such as "1,610,612,736 bytes (1.5 GiB)".
std::string describe_bytes(double bytes);

}  // namespace fieldgrad
