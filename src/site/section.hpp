// Strict reading of one TOML table: no key goes unnoticed, and every error has its place.
#pragma once

#include "util/error.hpp"

#include <toml++/toml.h>

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace mortise {

/// The value of one key.
class Field {
public:
    Field(const toml::node& node, std::string key) : node_(&node), key_(std::move(key)) {}

    /// Throws "FILE:LINE: KEY: problem".
    [[noreturn]] void fail(std::string_view problem) const;

    [[nodiscard]] const std::string& key() const { return key_; }
    /// For a key that is a name of the user's choice.
    [[nodiscard]] std::string key_as_word() const;

    /// Text without surrounding blanks. Numbers and times of day count as text.
    [[nodiscard]] std::string text() const;
    /// Text that is safe in slurm.conf: letters, digits, '-', '_' and '.'.
    [[nodiscard]] std::string word() const;
    /// An absolute path that is safe there too. A relative one starts at `folder`.
    [[nodiscard]] std::string path(const std::filesystem::path& folder) const;
    [[nodiscard]] unsigned number(unsigned least, unsigned most) const;
    [[nodiscard]] double real(double least, double most) const;
    [[nodiscard]] bool flag() const;
    /// The position of the value among `choices`, in any letter case.
    [[nodiscard]] std::size_t choice(std::span<const std::string_view> choices) const;
    /// The items of a list. A single value is a list of one.
    [[nodiscard]] std::vector<Field> items() const;
    /// The values of a table whose keys are names.
    [[nodiscard]] std::vector<Field> entries() const;

    /// Runs a parser on `value`, and gives its error this field's place.
    template <typename Parser>
    [[nodiscard]] auto parse(Parser parser, const std::string& value) const {
        try {
            return parser(value);
        } catch (const Error& error) {
            fail(error.what());
        }
    }
    /// The same, on the field's own text.
    template <typename Parser>
    [[nodiscard]] auto parse(Parser parser) const {
        return parse(parser, text());
    }

private:
    friend class Section;
    const toml::node* node_;
    std::string key_;
};

/// A table whose keys must all be among `known`. Letter case, and '-' for '_', do not matter.
class Section {
public:
    Section(const Field& table, const std::vector<std::string>& known);

    [[nodiscard]] std::optional<Field> find(const std::string& key) const;
    [[nodiscard]] Field require(const std::string& key, std::string_view example) const;
    /// The items under `key`; none if it is absent.
    [[nodiscard]] std::vector<Field> items(const std::string& key) const;
    [[nodiscard]] std::vector<Field> entries(const std::string& key) const;

private:
    Field table_;
    std::map<std::string, Field> fields_;
};

} // namespace mortise
