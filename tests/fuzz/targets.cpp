#include "targets.hpp"

#include "budget/admission/api.hpp"
#include "budget/admission/balances.hpp"
#include "budget/ledger/grant_sheet.hpp"
#include "budget/ledger/opening.hpp"
#include "budget/ledger/statement.hpp"
#include "fpga/image/image.hpp"
#include "fpga/placement/report.hpp"
#include "pbs/core/dependencies.hpp"
#include "pbs/core/placement.hpp"
#include "pbs/core/settings.hpp"
#include "pbs/core/variables.hpp"
#include "pbs/import/import.hpp"
#include "request/request_fields.hpp"
#include "simulate/core/workload.hpp"
#include "site/site_file.hpp"
#include "slurmconf/edit_annotations.hpp"
#include "slurmconf/import.hpp"
#include "slurmconf/rehearsal.hpp"
#include "status/job_name.hpp"
#include "submit/dry_run.hpp"
#include "submit/plan_job.hpp"
#include "submit/record.hpp"
#include "util/strings.hpp"

#include <nlohmann/json.hpp>

namespace mortise::fuzz {
namespace {

using Text = std::string_view;

constexpr std::time_t now = 1'800'000'000;

/// Not an Error, which would pass for a refusal.
void require(bool holds, const char* promise) {
    if (!holds)
        throw std::logic_error(promise);
}

Site example(const std::string& name) {
    return load_site(MORTISE_SOURCE_FOLDER "/examples/" + name);
}

/// The first line is qsub's arguments, and the rest a script.
void options(Text input) {
    static const Site site = example("devcloud.toml");
    const Text line = input.substr(0, input.find('\n'));
    const Text script = input.substr(line.size());
    pbs::Warnings warnings;
    pbs::check_script(script);
    pbs::Attributes attributes = pbs::read_directives(script, "#PBS", now, warnings);
    const pbs::Words words = pbs::split_words(line);
    require(pbs::split_words(shell_words(words)) == words, "words survive their quotes");
    attributes.override_with(
        pbs::attributes_of(pbs::Arguments(words, pbs::qsub_letters).options, now, warnings));
    pbs::settings_of(attributes);
    pbs::listed_variables(attributes.get(pbs::attribute::variables), {{"A", "a"}}, warnings);
    pbs::read_dependencies(attributes.get(pbs::attribute::depend), {"head", site.queues},
                           [](const pbs::JobId& id) { return std::vector<pbs::Job>{{.id = id}}; });
    pbs::read_attributes(pbs::format_command(attributes), input);
}

void resources(Text input) {
    static const Site site = example("devcloud.toml");
    pbs::Warnings warnings;
    const pbs::Resources wanted = pbs::read_resources(
        pbs::attributes_of({{'l', std::string(input)}}, now, warnings), warnings);
    require(!pbs::requests_for(wanted, site, site.queues.front()).empty(), "a job has a part");
    pbs::slots_on({{"a", 0, 8}, {"b", 0, 2}}, wanted);
}

void image(Text input) {
    const MemoryFile file(input);
    fpga::read_image(fpga::Bytes(fpga::open_for_reading(file.path())));
}

/// The same lines are read as slurm.conf and as gres.conf, or else as TORQUE's nodes.
void slurm_conf(Text input) {
    const MemoryFile file(input);
    if (input.starts_with("#torque")) {
        parse_site(format_site(slurmconf::import_torque(file.path()).site), "imported");
        return;
    }
    const auto parting = std::min(input.find("#gres"), input.size());
    const auto read = [](Text text) {
        const MemoryFile part(text);
        const slurmconf::Texts texts = slurmconf::read_lines(part.path());
        slurmconf::without_annotations(texts, "slurm.conf");
        return slurmconf::read_conf(part.path(), [&](const std::filesystem::path& name) {
            return name == part.path() ? texts : slurmconf::Texts{};
        });
    };
    const auto lines = read(input.substr(0, parting));
    const Site found = slurmconf::import_slurm(lines, read(input.substr(parting))).site;
    slurmconf::rehearsal_of(parse_site(format_site(found), "imported"), found, lines, 2205);
}

void pbs_server(Text input) {
    const MemoryFile file(input);
    parse_site(format_site(pbs::import_listing(pbs::read_listing({file.path()})).site), "imported");
}

/// A request as it is stored with a job, under each policy.
void plan(Text input) {
    static const std::array sites{ShapeIndex(example("blocks.toml")),
                                  ShapeIndex(example("dgx.toml")),
                                  ShapeIndex(example("keep.toml"))};
    const Request request = decode_request(input);
    require(decode_request(encode(request)) == request, "a request survives its storing");
    std::exception_ptr refusal;
    for (const ShapeIndex& site : sites)
        try {
            describe(plan_job(site, request, {}, {}));
        } catch (const Error&) {
            refusal = std::current_exception();
        }
    if (refusal)
        std::rethrow_exception(refusal);
}

/// What a user or a node can put into a job's name, a log or a node's fields.
void line(Text input) {
    DryRunSum sum;
    sum.add(input);
    sum.add(dry_run_line(std::string(input), 0, "admit it"));
    require(!sum.rows().empty(), "a job's name hides no decision");
    fpga::decode_report(input);
    if (const auto name = status::JobName::parse(input))
        require(!name->names({.id = 0}) || name->id() == 0, "a name is of one job");
}

void ask_as_plugin(Text input) {
    using namespace budget;
    static const Prices prices{std::make_shared<const ShapeIndex>(example("budgets.toml"))};
    const LiveJob waiting{.run = {{12, now}, 12, "12"},
                          .priced = PricedJob{"astro", "normal", {.queues = "work"}, 0, 60},
                          .funding = {"1"}};
    Balances balances;
    auto funds = std::make_shared<ledger::AllFunds>(ledger::day_of(now));
    funds->by_budget[{"astro", "cpu"}] = std::make_shared<ledger::Funds>(
        ledger::Funds{.granted = from_units(1000), .left = {{{}, from_units(1000)}}});
    balances.set_funds(funds, Settled{now});
    balances.set_commitments(
        std::make_shared<Commitments>(make_commitments(prices, {waiting}, now, now)), {});
    decode_verdict(encode(balances.decide(decode_question(input), {})));
}

void rewrite_record(const std::string& comment) {
    const JobRecord record = read_record(comment);
    require(read_record(with_record("", record)).funding == record.funding, "a record is kept");
}

/// In a folder that goes with it.
class ScratchLedger {
public:
    ScratchLedger() : ledger(ledger::open_ledger(folder_, std::nullopt, "lab", now)) {}
    ~ScratchLedger() {
        std::error_code ignored;
        std::filesystem::remove_all(folder_, ignored);
    }

private:
    static std::filesystem::path new_folder() {
        std::string name = std::filesystem::temp_directory_path() / "mortise-fuzz.XXXXXX";
        require(mkdtemp(name.data()) != nullptr, "a folder can be made");
        return name;
    }
    std::filesystem::path folder_ = new_folder();

public:
    ledger::Ledger ledger;
};

/// The plugin's questions, and the calls that have more in them than a name.
void request(Text input) try {
    static const ScratchLedger scratch;
    const auto json = nlohmann::json::parse(input);
    if (json.contains("selection"))
        statement(scratch.ledger,
                  budget::Codec<budget::StatementCall>::decode_call(input).selection, std::nullopt);
    else if (json.contains("grants"))
        for (const ledger::Grant& grant :
             budget::Codec<budget::GrantCall>::decode_call(input).grants)
            ledger::checked_note(grant.note + format_period(grant.allowance.terms.period));
    else if (json.is_string())
        decode_image_request(json.get<std::string>());
    else if (json.contains("admin_comment"))
        rewrite_record(json["admin_comment"]);
    else
        ask_as_plugin(input);
} catch (const nlohmann::json::exception& failure) {
    throw Error("{}", failure.what()); // as the daemon refuses it
}

void site_or_sheet(Text input) {
    if (input.find("[[") == Text::npos) {
        ledger::parse_grant_sheet(input);
        return;
    }
    const std::string text = format_site(parse_site(input, "/site.toml"));
    require(format_site(parse_site(text, "/site.toml")) == text, "a site survives its writing");
}

void history(Text input) {
    static const Site site = plain_site({{.names = {"n1"}}});
    simulate::workload_of(simulate::parse_history(input, "history"), site);
}

} // namespace

bool is_accepted(std::string_view target, std::string_view input) {
    static const std::map<Text, void (*)(Text)> targets{
        {"options", options}, {"resources", resources},   {"image", image},
        {"request", request}, {"slurm_conf", slurm_conf}, {"site_or_sheet", site_or_sheet},
        {"history", history}, {"pbs_server", pbs_server}, {"plan", plan},
        {"line", line}};
    try {
        targets.at(target)(input);
        return true;
    } catch (const Error&) {
        return false;
    }
}

} // namespace mortise::fuzz
