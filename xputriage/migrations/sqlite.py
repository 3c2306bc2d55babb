"""The tables of a history in SQLite. Every later release must open what this one writes."""

# Step N takes a database from version N to N + 1. Add a step; never edit a released one.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE runs (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            digest TEXT NOT NULL,
            commit_id TEXT NOT NULL,
            started TEXT NOT NULL,
            complete INTEGER NOT NULL,
            UNIQUE (digest, commit_id)
        )""",
        """CREATE TABLE results (
            id INTEGER PRIMARY KEY,
            run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
            suite TEXT NOT NULL,
            device TEXT NOT NULL,
            total INTEGER NOT NULL,
            failures INTEGER NOT NULL,
            outcomes BLOB NOT NULL,
            UNIQUE (run, suite, device)
        )""",
        """CREATE TABLE versions (
            result INTEGER NOT NULL REFERENCES results ON DELETE CASCADE,
            component TEXT NOT NULL,
            version TEXT NOT NULL,
            PRIMARY KEY (result, component)
        ) WITHOUT ROWID""",
        """CREATE TABLE scopes (
            id INTEGER PRIMARY KEY,
            suite TEXT NOT NULL,
            scope TEXT NOT NULL,
            UNIQUE (suite, scope)
        )""",
        """CREATE TABLE tests (
            scope INTEGER NOT NULL REFERENCES scopes,
            name TEXT NOT NULL,
            slot INTEGER NOT NULL,
            PRIMARY KEY (scope, name)
        ) WITHOUT ROWID""",
        """CREATE TABLE causes (
            id INTEGER PRIMARY KEY,
            group_id TEXT NOT NULL UNIQUE,
            category TEXT NOT NULL,
            title TEXT NOT NULL
        )""",
        """CREATE TABLE appearances (
            cause INTEGER NOT NULL REFERENCES causes,
            result INTEGER NOT NULL REFERENCES results ON DELETE CASCADE,
            slots BLOB NOT NULL,
            PRIMARY KEY (cause, result)
        )""",
        "CREATE INDEX appearances_by_result ON appearances (result)",
    ),
    (
        # A result is of a platform, not of a device. Version 1 had the system among the versions.
        """CREATE TABLE results_2 (
            id INTEGER PRIMARY KEY,
            run INTEGER NOT NULL REFERENCES runs,
            suite TEXT NOT NULL,
            device TEXT NOT NULL,
            total INTEGER NOT NULL,
            failures INTEGER NOT NULL,
            outcomes BLOB NOT NULL,
            os TEXT NOT NULL,
            UNIQUE (run, suite, device, os)
        )""",
        """INSERT INTO results_2 SELECT *, coalesce((
            SELECT system_of(version) FROM versions
            WHERE result = id AND component = 'os' AND version NOT LIKE '% and %'
        ), '') FROM results""",
        "DROP TABLE results",
        "ALTER TABLE results_2 RENAME TO results",
        "ALTER TABLE appearances ADD COLUMN errors BLOB NOT NULL DEFAULT x''",
    ),
    (
        # A run is of a project and a branch. Earlier runs state neither.
        """CREATE TABLE runs_3 (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            digest TEXT NOT NULL,
            commit_id TEXT NOT NULL,
            started TEXT NOT NULL,
            complete INTEGER NOT NULL,
            project TEXT NOT NULL,
            branch TEXT NOT NULL,
            base TEXT NOT NULL,
            UNIQUE (digest, commit_id, project, branch, base)
        )""",
        # The numbers of pruned runs stay used.
        "INSERT INTO sqlite_sequence SELECT 'runs_3', seq FROM sqlite_sequence WHERE name = 'runs'",
        "INSERT INTO runs_3 SELECT *, '', '', '' FROM runs",
        "DROP TABLE runs",
        "ALTER TABLE runs_3 RENAME TO runs",
    ),
)
