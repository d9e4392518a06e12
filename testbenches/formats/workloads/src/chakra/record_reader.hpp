#pragma once

#include <memory>
#include <string>

#include <weft/base/error.hpp>

struct gzFile_s;

namespace weft {

/// Reads a file, plain or gzipped, in which each record is a varint length and that many bytes.
class RecordReader {
 public:
  /// Throws InputError.
  explicit RecordReader(std::string path);

  /// Moves to the next record. Returns false at the end of the file. Throws InputError.
  bool next();
  const std::string& record() const { return record_; }

  /// Returns an error that gives the record's number, counted from 1, and its offset in the
  /// uncompressed data.
  InputError error(const ValueError& cause) const;

 private:
  /// Returns the number of bytes read, which is less than `bytes` only at the end of the file.
  std::size_t read(char* into, std::size_t bytes);

  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string record_;
  std::int64_t number_ = 0;
  std::int64_t start_bytes_ = 0;
  std::int64_t read_bytes_ = 0;
  int zlib_status_ = 0;  ///< the first error, or Z_OK
};

}  // namespace weft
