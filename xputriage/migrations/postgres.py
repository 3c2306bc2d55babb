"""The tables of a history in PostgreSQL. They and their columns are those of `sqlite.py`."""

# All tables are in this schema, so the database may hold other things.
SCHEMA = "xputriage"
# Step 0 makes format 3, the first that a server held.
FORMATS_BEFORE = 2

# Add a step; never edit a released one. An index cannot hold long text, so names have none, and
# it is the writers' lock that keeps them distinct.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        "CREATE TABLE xputriage_format (version integer NOT NULL)",
        "INSERT INTO xputriage_format VALUES (0)",
        """CREATE TABLE runs (
            number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            digest text NOT NULL,
            commit_id text NOT NULL,
            started text COLLATE "C" NOT NULL,
            complete integer NOT NULL,
            project text NOT NULL,
            branch text NOT NULL,
            base text NOT NULL
        )""",
        "CREATE INDEX ON runs (digest)",
        """CREATE TABLE results (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            run bigint NOT NULL REFERENCES runs,
            suite text NOT NULL,
            device text NOT NULL,
            total bigint NOT NULL,
            failures bigint NOT NULL,
            outcomes bytea NOT NULL,
            os text NOT NULL
        )""",
        "CREATE INDEX ON results (run)",
        """CREATE TABLE versions (
            result bigint NOT NULL REFERENCES results,
            component text NOT NULL,
            version text NOT NULL,
            PRIMARY KEY (result, component)
        )""",
        """CREATE TABLE scopes (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            suite text NOT NULL,
            scope text NOT NULL
        )""",
        # To check a foreign key here would take longer than all the rest of a first night.
        """CREATE TABLE tests (
            scope bigint NOT NULL,
            name text NOT NULL,
            slot integer NOT NULL
        )""",
        "CREATE INDEX ON tests (scope)",
        """CREATE TABLE causes (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
            group_id text NOT NULL UNIQUE,
            category text NOT NULL,
            title text NOT NULL
        )""",
        """CREATE TABLE appearances (
            cause bigint NOT NULL REFERENCES causes,
            result bigint NOT NULL REFERENCES results,
            slots bytea NOT NULL,
            errors bytea NOT NULL,
            PRIMARY KEY (cause, result)
        )""",
        "CREATE INDEX ON appearances (result)",
    ),
)
