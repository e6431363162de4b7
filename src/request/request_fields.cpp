#include "request/request_fields.hpp"

namespace mortise {

std::string encode(const Request& request) {
    return encode_fields(request, request_fields);
}

Request decode_request(std::string_view text) {
    return decode_fields<Request>(text, request_fields);
}

} // namespace mortise
