#include "journal/records.h"

#include <chrono>

#include "base/byte_reader.h"
#include "base/files.h"
#include "ipc/codec.h"

namespace cordon::journal {
namespace {

constexpr size_t kLengthWidth = 4;
constexpr size_t kMaxRecordFileSize = size_t{4} << 30;

}  // namespace

template <typename Record>
std::string encode_record(const Record& record) {
  const std::string bytes = Codec<Record>::encode(record).bytes;
  return to_big_endian(bytes.size(), kLengthWidth) + bytes;
}

template <typename Record>
std::vector<Record> read_records(const Fd& file) {
  check_syscall(lseek(file.get(), 0, SEEK_SET), "read the journal");
  const std::string bytes = read_all(file.get(), "the journal", kMaxRecordFileSize);
  std::vector<Record> records;
  try {
    for (BasicByteReader<Error> reader(bytes, "record"); !reader.empty();)
      records.push_back(Codec<Record>::decode(reader.read_length_prefixed(kLengthWidth)));
  } catch (const Error&) {
    return records;
  }
  return records;
}

template std::string encode_record(const Operation&);
template std::string encode_record(const Changes&);
template std::string encode_record(const EntryRecord&);
template std::vector<Operation> read_records(const Fd&);
template std::vector<Changes> read_records(const Fd&);
template std::vector<EntryRecord> read_records(const Fd&);

int64_t get_time_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace cordon::journal
