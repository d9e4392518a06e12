#pragma once

#include "credit.hpp"

namespace weft::uet {

// All that these refer to must outlive the endpoint.

/// One end of a RUD or a ROD connection.
std::unique_ptr<Endpoint> make_reliable_endpoint(Shared& shared, CreditGranter& granter,
                                                 EndpointOwner& owner,
                                                 const QueuePairOptions& options);

/// One end of RUDI.
std::unique_ptr<Endpoint> make_idempotent_endpoint(Shared& shared, EndpointOwner& owner,
                                                   const QueuePairOptions& options);

}  // namespace weft::uet
