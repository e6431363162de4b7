#include "request/request_fields.hpp"

namespace mortise {

std::string encode(const Request& request) {
    return encode_fields(request, request_fields);
}

Request decode_request(std::string_view text) {
    return decode_fields<Request>(text, request_fields);
}

Request RequestEdit::applied_to(Request request) const {
    for_each_field(request_fields, [&](const auto& field) {
        if (std::ranges::count(named, field.name) > 0)
            request.*field.member = values.*field.member;
    });
    return request;
}

std::string encode(const RequestEdit& edit) {
    return fmt::format("{}|{}", fmt::join(edit.named, ","), encode(edit.values));
}

RequestEdit decode_edit(std::string_view text) {
    const std::size_t bar = text.find('|');
    const auto named = split(text.substr(0, bar), ",");
    return {decode_request(text.substr(bar + 1)), {named.begin(), named.end()}};
}

} // namespace mortise
