-- A history as format 1 stores it. Every release must open it; never edit it.
PRAGMA application_id = 1481659732;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE appearances (
            cause INTEGER NOT NULL REFERENCES causes,
            result INTEGER NOT NULL REFERENCES results ON DELETE CASCADE,
            slots BLOB NOT NULL,
            PRIMARY KEY (cause, result)
        );
INSERT INTO "appearances" VALUES(1,2,X'01000000');
INSERT INTO "appearances" VALUES(2,3,X'00000000');
CREATE TABLE causes (
            id INTEGER PRIMARY KEY,
            group_id TEXT NOT NULL UNIQUE,
            category TEXT NOT NULL,
            title TEXT NOT NULL
        );
INSERT INTO "causes" VALUES(1,'B','other','Cause B');
INSERT INTO "causes" VALUES(2,'A','other','Cause A');
CREATE TABLE results (
            id INTEGER PRIMARY KEY,
            run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
            suite TEXT NOT NULL,
            device TEXT NOT NULL,
            total INTEGER NOT NULL,
            failures INTEGER NOT NULL,
            outcomes BLOB NOT NULL,
            UNIQUE (run, suite, device)
        );
INSERT INTO "results" VALUES(1,1,'language','PVC',4,0,X'789C63666664620600002A000D');
INSERT INTO "results" VALUES(2,2,'language','PVC',4,1,X'789C6366636462060000360010');
INSERT INTO "results" VALUES(3,3,'language','PVC',4,1,X'789C6363666462060000390010');
CREATE TABLE runs (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            digest TEXT NOT NULL,
            commit_id TEXT NOT NULL,
            started TEXT NOT NULL,
            complete INTEGER NOT NULL,
            UNIQUE (digest, commit_id)
        );
INSERT INTO "runs" VALUES(1,'4207c20f9a1688aa58640cbb685ca0399950672db1981b61e397dd148c75a686','c1','2026-01-01T01:00:00+00:00',1);
INSERT INTO "runs" VALUES(2,'2c49d4412fead08de12962c0e89b12d61abe9fb4bc09772b5512c691516836a4','c2','2026-01-02T01:00:00+00:00',1);
INSERT INTO "runs" VALUES(3,'22829e51dd737af517f6ae5a6b2fafc52cc31c943450fd5f59a21f0e8cce46a9','c3','2026-01-03T01:00:00+00:00',1);
CREATE TABLE scopes (
            id INTEGER PRIMARY KEY,
            suite TEXT NOT NULL,
            scope TEXT NOT NULL,
            UNIQUE (suite, scope)
        );
INSERT INTO "scopes" VALUES(1,'language','test_a.py');
CREATE TABLE tests (
            scope INTEGER NOT NULL REFERENCES scopes,
            name TEXT NOT NULL,
            slot INTEGER NOT NULL,
            PRIMARY KEY (scope, name)
        ) WITHOUT ROWID;
INSERT INTO "tests" VALUES(1,'',4);
INSERT INTO "tests" VALUES(1,'test_0',0);
INSERT INTO "tests" VALUES(1,'test_1',1);
INSERT INTO "tests" VALUES(1,'test_2',2);
INSERT INTO "tests" VALUES(1,'test_3',3);
CREATE TABLE versions (
            result INTEGER NOT NULL REFERENCES results ON DELETE CASCADE,
            component TEXT NOT NULL,
            version TEXT NOT NULL,
            PRIMARY KEY (result, component)
        ) WITHOUT ROWID;
INSERT INTO "versions" VALUES(1,'driver','1099');
INSERT INTO "versions" VALUES(2,'driver','1099');
INSERT INTO "versions" VALUES(3,'driver','1146');
CREATE INDEX appearances_by_result ON appearances (result);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',3);
COMMIT;
