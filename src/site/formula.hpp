// What a run costs, as a site writes it: "max(cores, ceil(memory / 2GB)) * hours".
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mortise {

/// Totals over all of a job's nodes.
struct Quantities {
    double count = 0; ///< the cores, GPUs or cards for which it draws on the pool
    double cores = 0;
    double memory = 0; ///< in GiB
    double gpus = 0;
    double fpgas = 0;
    double nodes = 0;
    double node_share = 0; ///< its nodes, times its largest share of their cores, memory or GPUs
    double hours = 0;
};

/// It cannot subtract, and divides only by constants. So more never costs less, and the price of
/// the most that a job can get is the most that it can cost.
class Formula {
public:
    explicit Formula(std::string_view text);

    [[nodiscard]] double operator()(const Quantities& quantities) const;
    /// Each name that it uses, with its value.
    [[nodiscard]] std::vector<std::pair<std::string_view, double>>
    inputs(const Quantities& quantities) const;
    [[nodiscard]] const std::string& text() const { return text_; }
    bool operator==(const Formula& other) const { return text_ == other.text_; }

private:
    enum class Operation { constant, variable, add, multiply, divide, max, min, ceil, floor };

    struct Term {
        Operation operation = Operation::constant;
        double constant = 0;
        double Quantities::*variable = nullptr;
        std::vector<Term> operands;

        [[nodiscard]] double value(const Quantities& quantities) const;
    };

    class Parser;

    std::string text_;
    Term root_;
};

} // namespace mortise
