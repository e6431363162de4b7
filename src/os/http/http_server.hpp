// What Mortise's three HTTP servers do alike.
#pragma once

#include "os/posix.hpp"

#include <map>
#include <memory>

namespace mortise {

struct HttpRequest {
    std::string method;
    std::string path;
    std::map<std::string, std::string> headers; ///< by their names in lower case
    std::map<std::string, std::string> parameters;
    std::string body;

    /// Both are empty for one that is absent.
    [[nodiscard]] std::string header(std::string_view name) const;
    [[nodiscard]] std::string parameter(const std::string& name) const;
};

struct HttpResponse {
    enum Status : unsigned {
        ok = 200,
        moved = 301,
        refused = 400,
        not_found = 404,
        failed = 500,
        elsewhere = 503
    };

    std::string body;
    std::string type;
    Status status = ok;
    std::map<std::string, std::string> headers;
    Descriptor file{-1}; ///< if it is open, it is sent in place of `body`
};

/// Serves in threads of its own for as long as it lives, with limits on all that a stranger can
/// make it hold.
class HttpServer {
public:
    using Handler = std::function<HttpResponse(const HttpRequest&)>;

    struct Settings {
        std::string host;
        unsigned port = 0;  ///< zero for any that is free
        std::string remedy; ///< for a port that is not
        /// For the bodies of all requests at any one moment. With none, no body is read.
        std::size_t body_bytes = 0;
    };

    HttpServer(const Settings& settings, Handler handler);
    ~HttpServer();

    [[nodiscard]] unsigned port() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace mortise
