// Aligned columns, coloured on a terminal.
#pragma once

#include <string>
#include <vector>

namespace mortise::cli {

enum class Tone { plain, heading, free, held, fault };

struct Cell {
    std::string text;
    Tone tone = Tone::plain;
    bool is_number = false; ///< which aligns its column to the right
};

using Row = std::vector<Cell>;

Row heading(std::initializer_list<const char*> titles);

/// Prints to stdout. On a terminal, the last column is cut to fit.
void print_table(const std::vector<Row>& rows);

/// Prints to stdout. On a terminal it is wrapped, with its later lines indented as far as `lead`.
void print_paragraph(const std::string& text, Tone tone = Tone::plain,
                     const std::string& lead = "");

} // namespace mortise::cli
