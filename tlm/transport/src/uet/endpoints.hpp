#pragma once

#include "credit.hpp"

namespace weft::uet {

// Everything that these functions take by reference must outlive the endpoint.

/// Makes one end of a connection for reliable unordered delivery (RUD) or reliable ordered delivery
/// (ROD).
std::unique_ptr<Endpoint> make_reliable_endpoint(Shared& shared, CreditGranter& granter,
                                                 EndpointOwner& owner,
                                                 const QueuePairOptions& options);

/// Makes one end for reliable unordered delivery of idempotent operations (RUDI).
std::unique_ptr<Endpoint> make_idempotent_endpoint(Shared& shared, EndpointOwner& owner,
                                                   const QueuePairOptions& options);

}  // namespace weft::uet
