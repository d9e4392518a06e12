#include "record_reader.hpp"

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <protozero/varint.hpp>
#include <zlib.h>

#include <fmt/format.h>

namespace weft {
namespace {

constexpr std::uint64_t kMaxRecordBytes = 16 << 20;
constexpr std::int64_t kMaxRecordFileBytes = 1 << 30;

ValueError record_file_too_long() {
  return {"the file is over the limit of 1 GiB, after any gunzip", "record fewer steps"};
}

}  // namespace

RecordReader::RecordReader(std::string path)
    : path_(std::move(path)), file_(gzopen(path_.c_str(), "rb"), gzclose) {
  if (!file_) {
    throw InputError({}, fmt::format("cannot read {}: {}", path_, std::strerror(errno)),
                     "check the path (those in a scenario are relative to the scenario file)");
  }
  std::error_code is_no_plain_file;
  if (const auto bytes = std::filesystem::file_size(path_, is_no_plain_file);
      !is_no_plain_file && bytes > kMaxRecordFileBytes)
    throw record_file_too_long().at({path_});
}

bool RecordReader::next() {
  const auto cut_short = [&] {
    return error({"the file ends in the middle of it", "copy or convert the trace again"});
  };
  ++number_;
  start_bytes_ = read_bytes_;
  // Five bytes hold any length within the limit. The sixth stays zero, so that the varint always
  // ends.
  std::array<char, 6> varint{};
  for (std::size_t at = 0; at + 1 < varint.size() && (at == 0 || (varint[at - 1] & 0x80) != 0);
       ++at) {
    if (read(&varint[at], 1) == 1) continue;
    if (at == 0) return false;
    throw cut_short();
  }
  const char* first = varint.data();
  const std::uint64_t bytes = protozero::decode_varint(&first, first + varint.size());
  if (bytes > kMaxRecordBytes || first == varint.data() + varint.size())
    throw error({"its length is over the limit of 16 MiB", "check that this is a Chakra trace"});
  if (read_bytes_ + static_cast<std::int64_t>(bytes) > kMaxRecordFileBytes)
    throw record_file_too_long().at({path_});
  record_.resize(bytes);
  if (read(record_.data(), bytes) < bytes) throw cut_short();
  return true;
}

InputError RecordReader::error(const ValueError& cause) const {
  return cause.at({path_}, fmt::format("record {}, at byte {}", number_, start_bytes_));
}

std::size_t RecordReader::read(char* into, std::size_t bytes) {
  const std::size_t got = gzfread(into, 1, bytes, file_.get());
  read_bytes_ += static_cast<std::int64_t>(got);
  // zlib reads ahead, and may report damage before the data runs out. Newer versions then forget
  // it.
  if (zlib_status_ == Z_OK) gzerror(file_.get(), &zlib_status_);
  if (got == bytes || zlib_status_ == Z_OK) return got;
  if (zlib_status_ == Z_ERRNO)
    throw InputError({path_}, fmt::format("reading failed: {}", std::strerror(errno)),
                     "name a file");
  throw error({"the gzip data is damaged or cut short", "copy or compress the trace again"});
}

}  // namespace weft
