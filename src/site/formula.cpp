#include "site/formula.hpp"

#include "util/error.hpp"
#include "util/strings.hpp"
#include "util/units.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace mortise {
namespace {

constexpr std::size_t longest_formula = 300; // which also bounds the depth of recursion
constexpr double rounding_error = 1e-9;      // so that ceil(0.1 * 30) is 3
constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz_";

constexpr std::array<std::pair<std::string_view, double Quantities::*>, 8> variables{
    {{"count", &Quantities::count},
     {"cores", &Quantities::cores},
     {"memory", &Quantities::memory},
     {"gpus", &Quantities::gpus},
     {"fpgas", &Quantities::fpgas},
     {"nodes", &Quantities::nodes},
     {"node_share", &Quantities::node_share},
     {"hours", &Quantities::hours}}};

} // namespace

class Formula::Parser {
public:
    explicit Parser(std::string_view text) : rest_(text) {}

    Term whole() {
        Term term = sum();
        if (!rest_.empty())
            fail("+, * or /");
        return term;
    }

private:
    [[noreturn]] void fail(std::string_view expected) const {
        if (rest_.starts_with('-'))
            throw Error("a formula cannot subtract: write a discount as a factor, such as 0.8");
        throw Error("the formula needs {} {}", expected,
                    rest_.empty() ? "at its end" : "before " + quote(rest_));
    }

    bool take(std::string_view symbol) {
        const bool found = rest_.starts_with(symbol);
        if (found)
            rest_ = trim(rest_.substr(symbol.size()));
        return found;
    }

    [[nodiscard]] std::string_view next(std::string_view characters) const {
        return rest_.substr(0, rest_.find_first_not_of(characters));
    }

    Term sum() {
        Term term = product();
        while (take("+"))
            term = {.operation = Operation::add, .operands = {term, product()}};
        return term;
    }

    Term product() {
        Term term = factor();
        while (true) {
            if (take("*") || take("×") || take("x "))
                term = {.operation = Operation::multiply, .operands = {term, factor()}};
            else if (take("/"))
                term = {.operation = Operation::divide, .operands = {term, divisor()}};
            else
                return term;
        }
    }

    Term divisor() {
        Term term = factor();
        if (term.operation != Operation::constant || term.constant <= 0)
            throw Error("a formula can divide only by a number or a size above zero");
        return term;
    }

    Term factor() {
        if (take("(")) {
            Term term = sum();
            if (!take(")"))
                fail("a )");
            return term;
        }
        if (const std::string_view digits = next("0123456789."); !digits.empty())
            return constant(digits);
        const std::string_view name = next(letters);
        if (name.empty())
            fail("a number or a name");
        take(name);
        return take("(") ? call(name) : variable(name);
    }

    Term constant(std::string_view digits) {
        const auto number = parse_real(digits);
        if (!number)
            fail("a number");
        take(digits);
        const std::string_view unit = next(letters);
        if (unit.find_first_of("mgt") != 0 || unit.find_first_not_of("ib", 1) != std::string::npos)
            return {.constant = *number};
        take(unit);
        return {.constant = *number * gibibytes(parse_size(fmt::format("1{}", unit)))};
    }

    static Term variable(std::string_view name) {
        std::vector<std::string> names;
        for (const auto& [known, member] : variables) {
            if (known == name)
                return {.operation = Operation::variable, .variable = member};
            names.emplace_back(known);
        }
        throw Error("{} is not one of {}; did you mean {}?", quote(name), fmt::join(names, ", "),
                    quote(nearest(name, names)));
    }

    Term call(std::string_view name) {
        const std::map<std::string_view, Operation> functions{{"max", Operation::max},
                                                              {"min", Operation::min},
                                                              {"ceil", Operation::ceil},
                                                              {"floor", Operation::floor}};
        if (!functions.contains(name))
            throw Error("{} is no function: use max, min, ceil or floor", quote(name));
        Term term{.operation = functions.at(name), .operands = {sum()}};
        if (name == "max" || name == "min") {
            if (!rest_.starts_with(','))
                fail("a comma");
            while (take(","))
                term = {.operation = functions.at(name),
                        .operands = {term.operands.size() == 1 ? term.operands[0] : term, sum()}};
        }
        if (!take(")"))
            fail("a )");
        return term;
    }

    std::string_view rest_;
};

double Formula::Term::value(const Quantities& quantities) const {
    const auto operand = [&](std::size_t which) { return operands[which].value(quantities); };
    switch (operation) {
    case Operation::constant:
        return constant;
    case Operation::variable:
        return quantities.*variable;
    case Operation::add:
        return operand(0) + operand(1);
    case Operation::multiply:
        return operand(0) * operand(1);
    case Operation::divide:
        return operand(0) / operand(1);
    case Operation::max:
        return std::max(operand(0), operand(1));
    case Operation::min:
        return std::min(operand(0), operand(1));
    case Operation::ceil:
        return std::ceil(operand(0) - rounding_error);
    case Operation::floor:
        break;
    }
    return std::floor(operand(0) + rounding_error);
}

Formula::Formula(std::string_view text) : text_(lower_case(joined(split(text, " \t\r\n"), " "))) {
    if (text_.size() > longest_formula)
        throw Error("the formula is longer than the limit of {} characters", longest_formula);
    root_ = Parser(text_).whole();
    if (text_.find("hours") == std::string::npos)
        throw Error("{} does not depend on time: multiply it by hours", quote(text_));
}

double Formula::operator()(const Quantities& quantities) const {
    return root_.value(quantities);
}

std::vector<std::pair<std::string_view, double>>
Formula::inputs(const Quantities& quantities) const {
    const std::string text = lower_case(text_);
    const auto words = split(text, " \t+*/(),×");
    std::vector<std::pair<std::string_view, double>> found;
    for (const auto& [name, member] : variables)
        if (std::ranges::count(words, name) > 0)
            found.emplace_back(name, quantities.*member);
    return found;
}

} // namespace mortise
