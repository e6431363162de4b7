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

/// Prints to stdout. To fit a terminal it leaves out the columns titled `dispensable`, in that
/// order, and then cuts the widest texts.
void print_table(const std::vector<Row>& rows, const std::vector<std::string>& dispensable = {});

/// Prints to stdout. On a terminal it is wrapped, with its later lines indented as far as `lead`.
void print_paragraph(const std::string& text, Tone tone = Tone::plain,
                     const std::string& lead = "");

} // namespace mortise::cli
