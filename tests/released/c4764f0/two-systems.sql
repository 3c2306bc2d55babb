PRAGMA application_id = 1481659732;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE appearances (
            cause INTEGER NOT NULL REFERENCES causes,
            result INTEGER NOT NULL REFERENCES results ON DELETE CASCADE,
            slots BLOB NOT NULL,
            PRIMARY KEY (cause, result)
        );
INSERT INTO "appearances" VALUES(1,1,X'01000000');
INSERT INTO "appearances" VALUES(2,1,X'00000000');
INSERT INTO "appearances" VALUES(3,1,X'02000000');
INSERT INTO "appearances" VALUES(1,2,X'01000000');
INSERT INTO "appearances" VALUES(2,2,X'00000000');
INSERT INTO "appearances" VALUES(3,2,X'02000000');
INSERT INTO "appearances" VALUES(4,3,X'01000000');
INSERT INTO "appearances" VALUES(5,3,X'07000000');
INSERT INTO "appearances" VALUES(2,3,X'00000000');
INSERT INTO "appearances" VALUES(6,3,X'02000000');
INSERT INTO "appearances" VALUES(7,3,X'06000000');
INSERT INTO "appearances" VALUES(1,4,X'01000000');
INSERT INTO "appearances" VALUES(2,4,X'00000000');
INSERT INTO "appearances" VALUES(3,4,X'02000000');
CREATE TABLE causes (
            id INTEGER PRIMARY KEY,
            group_id TEXT NOT NULL UNIQUE,
            category TEXT NOT NULL,
            title TEXT NOT NULL
        );
INSERT INTO "causes" VALUES(1,'accuracy-marginal','accuracy','Results are barely over the tolerance');
INSERT INTO "causes" VALUES(2,'triton-shared-memory-2e1535e6','resource-limit','Kernel needs 96 KiB of shared memory; the device has 64 KiB');
INSERT INTO "causes" VALUES(3,'unknown-e037eb2294','other','KeyError: ''tile 3''');
INSERT INTO "causes" VALUES(4,'accuracy-mismatch','accuracy','Results differ from the reference');
INSERT INTO "causes" VALUES(5,'tile-offline-5f879390','runtime','Tile 3 is offline');
INSERT INTO "causes" VALUES(6,'unknown-63301ce5a8','other','ValueError: beta is wrong');
INSERT INTO "causes" VALUES(7,'unknown-e85f114e54','other','Assertion with no message in test_sum');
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
INSERT INTO "results" VALUES(1,1,'unit','Arc A770',8,3,X'789C6363636306030000D80025');
INSERT INTO "results" VALUES(2,2,'unit','Arc A770',8,3,X'789C6363636306030000D80025');
INSERT INTO "results" VALUES(3,3,'unit','Arc A770',6,5,X'789C63636363666000120000CC0025');
INSERT INTO "results" VALUES(4,4,'unit','Arc A770',8,3,X'789C6363636306030000D80025');
CREATE TABLE runs (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            digest TEXT NOT NULL,
            commit_id TEXT NOT NULL,
            started TEXT NOT NULL,
            complete INTEGER NOT NULL,
            UNIQUE (digest, commit_id)
        );
INSERT INTO "runs" VALUES(1,'69222dec9389e6af33fa9361db723eec935e4ab118ca1e47e16740ed303a44c0','c1','2026-01-01T01:00:00+00:00',1);
INSERT INTO "runs" VALUES(2,'eb56f544c6c62242238ce6ed26f7937119a4d1061f05fa0b60a68b659e782095','c1','2026-01-01T01:00:00+00:00',1);
INSERT INTO "runs" VALUES(3,'1abb96fa08baa6ed3239b5b6fe8fb6b2b8e94c298c250a0be66ac484e0ed9685','c2','2026-01-02T01:00:00+00:00',1);
INSERT INTO "runs" VALUES(4,'eb56f544c6c62242238ce6ed26f7937119a4d1061f05fa0b60a68b659e782095','c2','2026-01-01T01:00:00+00:00',1);
CREATE TABLE scopes (
            id INTEGER PRIMARY KEY,
            suite TEXT NOT NULL,
            scope TEXT NOT NULL,
            UNIQUE (suite, scope)
        );
INSERT INTO "scopes" VALUES(1,'unit','tests/test_a.py');
CREATE TABLE tests (
            scope INTEGER NOT NULL REFERENCES scopes,
            name TEXT NOT NULL,
            slot INTEGER NOT NULL,
            PRIMARY KEY (scope, name)
        ) WITHOUT ROWID;
INSERT INTO "tests" VALUES(1,'',8);
INSERT INTO "tests" VALUES(1,'test_dot[128]',0);
INSERT INTO "tests" VALUES(1,'test_exp',1);
INSERT INTO "tests" VALUES(1,'test_key',2);
INSERT INTO "tests" VALUES(1,'test_ok[0]',3);
INSERT INTO "tests" VALUES(1,'test_ok[1]',4);
INSERT INTO "tests" VALUES(1,'test_ok[2]',5);
INSERT INTO "tests" VALUES(1,'test_sum',6);
INSERT INTO "tests" VALUES(1,'test_tile',7);
CREATE TABLE versions (
            result INTEGER NOT NULL REFERENCES results ON DELETE CASCADE,
            component TEXT NOT NULL,
            version TEXT NOT NULL,
            PRIMARY KEY (result, component)
        ) WITHOUT ROWID;
INSERT INTO "versions" VALUES(1,'os','linux');
INSERT INTO "versions" VALUES(2,'os','windows');
INSERT INTO "versions" VALUES(3,'os','linux');
INSERT INTO "versions" VALUES(4,'os','windows');
CREATE INDEX appearances_by_result ON appearances (result);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',4);
COMMIT;
