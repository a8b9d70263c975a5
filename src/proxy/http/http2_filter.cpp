#include "proxy/http/http2_filter.h"

#include <nghttp2/nghttp2.h>

#include <utility>

#include "base/byte_reader.h"
#include "base/format.h"
#include "base/text.h"
#include "proxy/http/http_message.h"
#include "proxy/limits.h"
#include "proxy/proxy_error.h"

namespace cordon::proxy {
namespace {

constexpr std::string_view kRestOfPreface = "\r\nSM\r\n\r\n";
constexpr size_t kFrameHeaderSize = 9;
constexpr size_t kPriorityFieldsSize = 5;

nghttp2_hd_inflater* create_inflater() {
  nghttp2_hd_inflater* inflater = nullptr;
  if (nghttp2_hd_inflate_new(&inflater) != 0) throw std::bad_alloc();
  // The filter does not see the server's SETTINGS, so allow any HPACK table size that a server may offer.
  nghttp2_hd_inflate_change_table_size(inflater, kMaxHeadBytes);
  return inflater;
}

std::string_view to_string_view(const uint8_t* bytes, size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

}  // namespace

Http2Filter::Http2Filter(const NameCheck& check)
    : check_(check), inflater_(create_inflater(), nghttp2_hd_inflate_del) {}

void Http2Filter::process_input(std::string_view& input, std::string& output) {
  if (!is_past_preface_) {
    if (!fill_buffer(frame_, kRestOfPreface.size(), input)) return;
    if (frame_ != kRestOfPreface) reject_malformed("malformed HTTP/2 preface");
    is_past_preface_ = true;
    output += std::exchange(frame_, {});
  }
  if (!fill_buffer(frame_, kFrameHeaderSize, input)) return;
  ByteReader header(frame_, "HTTP/2 frame");
  const size_t length = header.read_uint(3);
  const uint32_t type = header.read_uint(1);
  const uint32_t flags = header.read_uint(1);
  if (buffered_frames_.empty() == (type == NGHTTP2_CONTINUATION))
    reject_malformed("malformed HTTP/2 header block");
  if (type != NGHTTP2_HEADERS && type != NGHTTP2_CONTINUATION) {
    remaining_bytes_ = length;
    output += std::exchange(frame_, {});
    return;
  }
  if (buffered_frames_.size() + length > kMaxHeadBytes) {
    throw ProxyError(format_text("an HTTP/2 header block exceeds {} KiB", kMaxHeadBytes >> 10), EMSGSIZE);
  }
  if (!fill_buffer(frame_, kFrameHeaderSize + length, input)) return;

  ByteReader content(std::string_view(frame_).substr(kFrameHeaderSize), "HTTP/2 frame");
  const size_t padding =
      type == NGHTTP2_HEADERS && (flags & NGHTTP2_FLAG_PADDED) != 0 ? content.read_uint(1) : 0;
  if (type == NGHTTP2_HEADERS && (flags & NGHTTP2_FLAG_PRIORITY) != 0)
    content.read_bytes(kPriorityFieldsSize);
  if (padding > content.remaining().size()) reject_malformed("malformed HTTP/2 frame");
  const bool is_last = (flags & NGHTTP2_FLAG_END_HEADERS) != 0;
  check_header_fields(content.read_bytes(content.remaining().size() - padding), is_last);
  buffered_frames_ += std::exchange(frame_, {});
  if (is_last) output += std::exchange(buffered_frames_, {});
}

void Http2Filter::check_header_fields(std::string_view block, bool is_last) {
  while (true) {
    nghttp2_nv field{};
    int inflate_flags = 0;
    const ssize_t consumed_bytes =
        nghttp2_hd_inflate_hd2(inflater_.get(), &field, &inflate_flags,
                               reinterpret_cast<const uint8_t*>(block.data()), block.size(), is_last ? 1 : 0);
    if (consumed_bytes < 0) reject_malformed("malformed HTTP/2 header block");
    block.remove_prefix(consumed_bytes);
    if ((inflate_flags & NGHTTP2_HD_INFLATE_EMIT) != 0) {
      const std::string_view name = to_string_view(field.name, field.namelen);
      if (name == ":authority" || equals_ignoring_case(name, "host")) {
        check_authority(to_string_view(field.value, field.valuelen), "HTTP/2 authority", check_);
      }
    } else if (block.empty() && !is_last) {
      return;
    }
    if ((inflate_flags & NGHTTP2_HD_INFLATE_FINAL) != 0) {
      nghttp2_hd_inflate_end_headers(inflater_.get());
      return;
    }
  }
}

}  // namespace cordon::proxy
