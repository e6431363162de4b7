// The ledger's tables. Times are seconds since 1970, days are local and counted from then, and
// amounts are in 3,600,000ths of a pool's unit.
#pragma once

namespace mortise::ledger {

inline constexpr int application_id = 0x4d6f7274; // "Mort"

inline constexpr const char* schema = R"(
CREATE TABLE marks (charged_from INTEGER NOT NULL, settled_until INTEGER NOT NULL) STRICT;
CREATE TABLE suspensions (time INTEGER PRIMARY KEY) STRICT;

-- Each version of the site file's nodes, queues and pools.
CREATE TABLE tariffs (id INTEGER PRIMARY KEY, since INTEGER NOT NULL, site TEXT NOT NULL) STRICT;

CREATE TABLE grants (
    id INTEGER PRIMARY KEY, made INTEGER NOT NULL, author TEXT NOT NULL, note TEXT NOT NULL,
    kind TEXT NOT NULL, project TEXT NOT NULL, pool TEXT NOT NULL, amount INTEGER NOT NULL,
    first_day INTEGER NOT NULL, last_day INTEGER NOT NULL, carry_over INTEGER NOT NULL,
    source TEXT UNIQUE) STRICT;
CREATE INDEX grants_by_budget ON grants (project, pool);

-- slurmdbd's record of a run, as it was last read, and the terms on which it is charged.
CREATE TABLE runs (
    id INTEGER PRIMARY KEY, job INTEGER NOT NULL, submitted INTEGER NOT NULL,
    parent INTEGER NOT NULL, label TEXT NOT NULL, queue TEXT NOT NULL,
    started INTEGER NOT NULL, ended INTEGER NOT NULL, seconds INTEGER NOT NULL,
    fingerprint TEXT NOT NULL, tariff INTEGER NOT NULL, overtime INTEGER NOT NULL,
    UNIQUE (job, submitted)) STRICT;
CREATE INDEX runs_by_parent ON runs (parent) WHERE parent != job;
CREATE INDEX runs_by_end ON runs (ended);

CREATE TABLE charges (
    id INTEGER PRIMARY KEY, made INTEGER NOT NULL, author TEXT NOT NULL, note TEXT NOT NULL,
    kind TEXT NOT NULL, project TEXT NOT NULL, pool TEXT NOT NULL, amount INTEGER NOT NULL,
    user TEXT NOT NULL, day INTEGER NOT NULL, run INTEGER NOT NULL) STRICT;
CREATE INDEX charges_by_run ON charges (run);
CREATE INDEX charges_by_day ON charges (day, project);
CREATE INDEX charges_by_hand ON charges (project) WHERE kind != 'run';

-- The sums of the charges, so that a balance costs the same after any number of runs.
CREATE TABLE days (
    project TEXT, pool TEXT, day INTEGER, user TEXT, amount INTEGER NOT NULL,
    PRIMARY KEY (project, pool, day, user)) STRICT, WITHOUT ROWID;
CREATE TRIGGER add_to_day AFTER INSERT ON charges BEGIN
    INSERT INTO days VALUES (new.project, new.pool, new.day, new.user, new.amount)
    ON CONFLICT DO UPDATE SET amount = amount + new.amount;
END;

CREATE TRIGGER keep_grants BEFORE DELETE ON grants BEGIN SELECT RAISE(ABORT, 'entries are only added'); END;
CREATE TRIGGER freeze_grants BEFORE UPDATE ON grants BEGIN SELECT RAISE(ABORT, 'entries are only added'); END;
CREATE TRIGGER keep_charges BEFORE DELETE ON charges BEGIN SELECT RAISE(ABORT, 'entries are only added'); END;
CREATE TRIGGER freeze_charges BEFORE UPDATE ON charges BEGIN SELECT RAISE(ABORT, 'entries are only added'); END;
)";

} // namespace mortise::ledger
