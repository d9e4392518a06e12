#include <array>
#include <cstring>

#include <fmt/format.h>

#include <weft/hca/host_interface.hpp>

namespace weft {
namespace {

/// No PCIe request may cross an address that is a multiple of this.
constexpr std::uint64_t kBoundaryBytes = 4096;

}  // namespace

HostInterface::HostInterface(const sc_core::sc_module_name& name, Hca& hca)
    : sc_module(name),
      hca_(hca),
      actor_(hca.scheduler().add(*this, EventPhase::kHostSockets, hca.host())) {
  doorbell.bind(static_cast<tlm::tlm_fw_transport_if<>&>(*this));
  dma.bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
}

void HostInterface::end_of_elaboration() {
  if (has_own_memory()) hca_.attach(*this);
}

void HostInterface::fetch(const Segments& from, std::uint8_t* data, Picoseconds earliest_ps,
                          std::function<void()> done) {
  const auto accesses = split(tlm::TLM_READ_COMMAND, from, data,
                              pcie().config().max_read_request_bytes, std::move(done));
  at(earliest_ps, [this, accesses] {
    for (Access* access : accesses) waiting_for_tag_.push(access);
    issue_reads();
  });
}

void HostInterface::store(const Segments& to, std::uint8_t* data, Picoseconds earliest_ps,
                          std::function<void()> done) {
  for (Access* access : split(tlm::TLM_WRITE_COMMAND, to, data, pcie().config().max_payload_bytes,
                              std::move(done))) {
    at(pcie().write(access->get_data_length(), path(), earliest_ps),
       [this, access] { reach_memory(access); });
  }
}

void HostInterface::on_events(Picoseconds now, const std::vector<Event>& /*events*/) {
  while (!steps_.empty() && steps_.top().time_ps <= now) {
    const std::function<void()> action = steps_.top().action;
    steps_.pop();
    action();
  }
}

tlm::tlm_sync_enum HostInterface::nb_transport_bw(tlm::tlm_generic_payload& payload,
                                                  tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  auto* access = static_cast<Access*>(&payload);
  const Picoseconds time = from_sc_time(sc_core::sc_time_stamp() + delay);
  if (phase == tlm::END_REQ) end_request(access, time);
  if (phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;
  take_response(access, time);
  return tlm::TLM_COMPLETED;
}

tlm::tlm_sync_enum HostInterface::nb_transport_fw(tlm::tlm_generic_payload& payload,
                                                  tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  if (phase != tlm::BEGIN_REQ) return tlm::TLM_ACCEPTED;
  b_transport(payload, delay);
  return tlm::TLM_COMPLETED;
}

void HostInterface::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  std::array<std::uint32_t, 2> words{};
  if (!payload.is_write()) return payload.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
  if (payload.get_address() != 0)
    return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  if (payload.get_byte_enable_ptr() != nullptr)
    return payload.set_response_status(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
  if (payload.get_data_length() != sizeof words || payload.get_streaming_width() < sizeof words) {
    return payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
  }
  std::memcpy(words.data(), payload.get_data_ptr(), sizeof words);
  const QueuePairNumber number = words[0];
  const std::vector<WorkRequest> requests = take_staged(number, words[1]);
  if (requests.empty()) return payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
  at(from_sc_time(sc_core::sc_time_stamp() + delay),
     [this, number, requests] { ring(number, requests); });
}

void HostInterface::free(tlm::tlm_generic_payload* payload) {
  payload->reset();
  unused_.push_back(static_cast<Access*>(payload));
}

std::vector<HostInterface::Access*> HostInterface::split(tlm::tlm_command command,
                                                         const Segments& segments,
                                                         std::uint8_t* data, Bytes max_bytes,
                                                         std::function<void()> done) {
  const auto job = std::make_shared<Job>(Job{0, std::move(done)});
  std::vector<Access*> pieces;
  for (const Segment& segment : segments) {
    for (Bytes offset = 0; offset < segment.bytes; offset += pieces.back()->get_data_length()) {
      if (unused_.empty()) {
        tlm::tlm_mm_interface* manager = this;
        unused_.push_back(accesses_.emplace_back(std::make_unique<Access>(manager)).get());
      }
      Access* access = pieces.emplace_back(unused_.back());
      unused_.pop_back();
      const std::uint64_t address = segment.address + static_cast<std::uint64_t>(offset);
      const auto to_boundary = static_cast<Bytes>(kBoundaryBytes - address % kBoundaryBytes);
      const auto length =
          static_cast<unsigned>(std::min({max_bytes, segment.bytes - offset, to_boundary}));
      access->acquire();
      access->job = job;
      access->set_command(command);
      access->set_address(address);
      access->set_data_ptr(data + offset);
      access->set_data_length(length);
      access->set_streaming_width(length);
      access->set_dmi_allowed(false);
      access->set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    }
    data += segment.bytes;
  }
  job->accesses_left = pieces.size();
  return pieces;
}

void HostInterface::at(Picoseconds time, std::function<void()> action) {
  steps_.push({time, next_order_++, std::move(action)});
  hca_.scheduler().schedule({time, actor_, 0, 0, 0});
}

void HostInterface::issue_reads() {
  const Picoseconds now = hca_.scheduler().now();
  while (!waiting_for_tag_.empty() && tags_in_use_ < pcie().config().tags.value_or(kUnlimited)) {
    Access* access = waiting_for_tag_.pop();
    ++tags_in_use_;
    access->tag_taken_ps = now;
    at(pcie().send_request(now) + path().one_way_ps(), [this, access] { reach_memory(access); });
  }
}

void HostInterface::reach_memory(Access* access) {
  waiting_for_target_.push(access);
  begin_next_request();
}

void HostInterface::begin_next_request() {
  if (is_target_busy_ || waiting_for_target_.empty()) return;
  Access* access = waiting_for_target_.pop();
  is_target_busy_ = true;
  requesting_ = access;
  const Picoseconds kernel_ps = hca_.scheduler().kernel_time();
  sc_core::sc_time delay = to_sc_time(hca_.scheduler().now() - kernel_ps);
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  const tlm::tlm_sync_enum status = dma->nb_transport_fw(*access, phase, delay);
  if (status == tlm::TLM_ACCEPTED) return;
  const Picoseconds time = kernel_ps + from_sc_time(delay);
  if (status == tlm::TLM_UPDATED && phase == tlm::END_REQ) return end_request(access, time);
  if (status == tlm::TLM_UPDATED && phase != tlm::BEGIN_RESP) return;  // an ignorable phase
  take_response(access, time);
  if (status == tlm::TLM_COMPLETED) return;
  phase = tlm::END_RESP;
  dma->nb_transport_fw(*access, phase, delay);
}

void HostInterface::end_request(const Access* access, Picoseconds time) {
  if (access != requesting_) return;
  requesting_ = nullptr;
  at(time, [this] {
    is_target_busy_ = false;
    begin_next_request();
  });
}

/// BEGIN_RESP implies END_REQ, if the target has not sent that phase.
void HostInterface::take_response(Access* access, Picoseconds time) {
  end_request(access, time);
  if (access->is_response_error()) {
    access->job->is_refused = true;
    SC_REPORT_ERROR("weft/dma", fmt::format("{}: {} at address {:#x}", name(),
                                            access->get_response_string(), access->get_address())
                                    .c_str());
  }
  if (access->is_write()) return at(time, [this, access] { finish(access); });
  at(time + path().read_latency_ps - path().one_way_ps(), [this, access] {
    at(pcie().return_data(access->get_data_length(), path(), hca_.scheduler().now()),
       [this, access] {
         --tags_in_use_;
         pcie().count_tag_time(hca_.scheduler().now() - access->tag_taken_ps);
         finish(access);
         issue_reads();
       });
  });
}

void HostInterface::finish(Access* access) {
  const std::shared_ptr<Job> job = std::move(access->job);
  access->release();
  if (--job->accesses_left > 0) return;
  was_refused_ = job->is_refused;
  job->done();
}

}  // namespace weft
